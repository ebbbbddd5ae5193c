BEGIN TRANSACTION;
CREATE TABLE accepted (
    request_key TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    made TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
INSERT INTO "accepted" VALUES('a9af30b71b50fd737b80a2c23e9bf08285fbe0fbb374034e81fcd5c0a796ea0f','s_274d1610346fedf1','s_274d1610346fedf1',1798199074309);
INSERT INTO "accepted" VALUES('8926d3145124eab3aaebd5139de99f2fa186f9fad09abd5fbeb38aa5d89f8e61','s_274d1610346fedf1','t_446fd3a505373d58',1798199074368);
INSERT INTO "accepted" VALUES('b5e1e0526e0ce935b321bb2d77d47424b966611bd8fd2c7515b28699bf603672','s_8200e98d4593ea88','s_8200e98d4593ea88',1798199076966);
CREATE TABLE allowances (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    subject TEXT NOT NULL,
    PRIMARY KEY (stream, subject)
);
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    
    fingerprint TEXT NOT NULL UNIQUE,
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    task_id TEXT,
    branch TEXT,
    owner TEXT NOT NULL,
    operator_only BIGINT NOT NULL,
    expires_ms BIGINT NOT NULL,
    answer TEXT
);
CREATE TABLE cases (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
INSERT INTO "cases" VALUES('1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172','{"arguments": {"x": 3}, "expect": 6}');
INSERT INTO "cases" VALUES('d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097','{"arguments": {"x": 0}, "expect": 0}');
INSERT INTO "cases" VALUES('6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58','{"arguments": {"x": 1}, "expect": 2}');
INSERT INTO "cases" VALUES('f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45','{"arguments": {"x": 2}, "expect": 4}');
INSERT INTO "cases" VALUES('a2f38643abb142e97db7aecd6420fcbe6b1e8b536766739e4306fed7ecd4a4e3','{"steps": [{"arguments": {"amount": 3}, "action": "add", "expect": 3}]}');
INSERT INTO "cases" VALUES('c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812','{"steps": [{"arguments": {"amount": 0}, "action": "add", "expect": 0}]}');
INSERT INTO "cases" VALUES('a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e','{"steps": [{"arguments": {"amount": 1}, "action": "add", "expect": 1}]}');
INSERT INTO "cases" VALUES('417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994','{"steps": [{"arguments": {"amount": 2}, "action": "add", "expect": 2}]}');
INSERT INTO "cases" VALUES('5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863','{"task": "Shout four", "expect": "FOUR"}');
INSERT INTO "cases" VALUES('2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99','{"task": "Shout one", "expect": "ONE"}');
INSERT INTO "cases" VALUES('b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617','{"task": "Shout two", "expect": "TWO"}');
INSERT INTO "cases" VALUES('d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5','{"task": "Shout three", "expect": "THREE"}');
CREATE TABLE cluster (
    id TEXT PRIMARY KEY
);
CREATE TABLE commits (
    writer TEXT PRIMARY KEY,
    number BIGINT NOT NULL,
    time_ms BIGINT NOT NULL
);
CREATE TABLE component_history (
    generation BIGINT PRIMARY KEY,
    component TEXT NOT NULL REFERENCES components (id),
    record TEXT NOT NULL
);
INSERT INTO "component_history" VALUES(1,'tool/double','{"generation":1,"action":"promoted","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T11:44:06.976Z"}');
INSERT INTO "component_history" VALUES(2,'environment/counter','{"generation":2,"action":"promoted","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","live":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T11:44:12.302Z"}');
INSERT INTO "component_history" VALUES(3,'skill/shouting','{"generation":3,"action":"promoted","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","live":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T11:44:23.015Z"}');
INSERT INTO "component_history" VALUES(4,'agent/crier','{"generation":4,"action":"promoted","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","live":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T11:44:25.890Z"}');
INSERT INTO "component_history" VALUES(5,'tool/double','{"generation":5,"action":"promoted","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live_version":2,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T11:44:29.786Z"}');
INSERT INTO "component_history" VALUES(6,'tool/double','{"generation":6,"action":"rolled_back","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1,"by":"operator","automatic":false,"reason":"It is no better.","recorded_call":null,"at":"2026-12-25T11:44:29.837Z"}');
CREATE TABLE component_sessions (
    digest TEXT NOT NULL REFERENCES versions (digest),
    stream TEXT NOT NULL,
    PRIMARY KEY (digest, stream)
);
INSERT INTO "component_sessions" VALUES('cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9','s_274d1610346fedf1');
CREATE TABLE component_usage (
    digest TEXT NOT NULL REFERENCES versions (digest),
    hour_ms BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    refusals BIGINT NOT NULL,
    crashes BIGINT NOT NULL,
    total_us BIGINT NOT NULL,
    max_us BIGINT NOT NULL,
    last_ms BIGINT NOT NULL,
    PRIMARY KEY (digest, hour_ms)
);
INSERT INTO "component_usage" VALUES('cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9',1798196400000,1,0,0,2056611,2056611,1798199076712);
CREATE TABLE components (
    
    id TEXT PRIMARY KEY,
    locked BIGINT NOT NULL DEFAULT 0,
    flag TEXT,
    
    tries TEXT NOT NULL DEFAULT '[]',
    used_ms BIGINT NOT NULL DEFAULT 0
);
INSERT INTO "components" VALUES('tool/double',0,NULL,'[]',1798199076712);
INSERT INTO "components" VALUES('environment/counter',0,NULL,'[]',1798199052303);
INSERT INTO "components" VALUES('skill/shouting',0,NULL,'[]',1798199063016);
INSERT INTO "components" VALUES('agent/crier',0,NULL,'[]',1798199065890);
CREATE TABLE config_snapshots (
    version BIGINT PRIMARY KEY,
    content TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
INSERT INTO "config_snapshots" VALUES(1,'','file','first start',1798199040239);
INSERT INTO "config_snapshots" VALUES(2,'[tasks]
max_queued = 7
','operator','set tasks.max_queued',1798199077170);
INSERT INTO "config_snapshots" VALUES(3,'[tasks]
max_queued = 9
','operator','set tasks.max_queued',1798199077327);
CREATE TABLE drafts (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    component TEXT NOT NULL REFERENCES components (id),
    number BIGINT NOT NULL,
    verification BIGINT NOT NULL REFERENCES verifications (id),
    
    generation BIGINT NOT NULL,
    
    void BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (stream, component)
);
CREATE TABLE events (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    type TEXT NOT NULL,
    task_id TEXT,
    branch TEXT,
    time_ms BIGINT NOT NULL,
    size_bytes BIGINT NOT NULL,
    truncated BIGINT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (stream, seq_no)
);
INSERT INTO "events" VALUES('runtime',1,'extension.updated',NULL,NULL,1798199040623,70,0,'{"kind":"tool","name":"double","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',2,'extension.proposed',NULL,NULL,1798199040739,226,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',3,'extension.verified',NULL,NULL,1798199046825,769,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',4,'extension.promoted',NULL,NULL,1798199046990,169,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',5,'extension.updated',NULL,NULL,1798199047050,78,0,'{"kind":"environment","name":"counter","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',6,'extension.proposed',NULL,NULL,1798199047140,234,0,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',7,'extension.verified',NULL,NULL,1798199052120,777,0,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',8,'extension.promoted',NULL,NULL,1798199052303,177,0,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',9,'extension.updated',NULL,NULL,1798199052412,73,0,'{"kind":"skill","name":"shouting","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',10,'extension.proposed',NULL,NULL,1798199053090,229,0,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',11,'extension.verified',NULL,NULL,1798199062970,945,0,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 results changed, for the reviewer to judge. Better than what is live: it passed 9 of 9 runs against 0, and used 2,160 tokens against 1,080. The skill was loaded in 9.","total":3,"failures":0,"changed":3,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"1 result changed, for the reviewer to judge.","total":0,"failures":0,"changed":1,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',12,'extension.promoted',NULL,NULL,1798199063016,172,0,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',13,'extension.updated',NULL,NULL,1798199063043,70,0,'{"kind":"agent","name":"crier","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',14,'extension.proposed',NULL,NULL,1798199063126,226,0,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',15,'extension.verified',NULL,NULL,1798199065848,868,0,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed. No better than what is live: it passed 9 of 9 runs against 9, and used 1,080 tokens against 2,160.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',16,'extension.promoted',NULL,NULL,1798199065890,169,0,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',17,'extension.proposed',NULL,NULL,1798199065922,226,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',18,'extension.verified',NULL,NULL,1798199069709,821,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9"}');
INSERT INTO "events" VALUES('runtime',19,'extension.promoted',NULL,NULL,1798199069786,231,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","previous":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',20,'extension.rolled_back',NULL,NULL,1798199069838,293,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1,"by":"operator","automatic":false,"reason":"It is no better.","recorded_call":null}');
INSERT INTO "events" VALUES('runtime',21,'extension.proposed',NULL,NULL,1798199069885,226,0,'{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',22,'extension.verified',NULL,NULL,1798199074141,821,0,'{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9"}');
INSERT INTO "events" VALUES('runtime',23,'extension.updated',NULL,NULL,1798199074186,70,0,'{"kind":"tool","name":"double","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('runtime',24,'extension.updated',NULL,NULL,1798199074214,78,0,'{"kind":"environment","name":"counter","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('runtime',25,'extension.updated',NULL,NULL,1798199074238,73,0,'{"kind":"skill","name":"shouting","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('runtime',26,'extension.updated',NULL,NULL,1798199074253,70,0,'{"kind":"agent","name":"crier","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',1,'session.created',NULL,NULL,1798199074309,129,0,'{"name":"Trip to Zürich","workspace":"/var/lib/agentevolver/workspaces/s_274d1610346fedf1","owner":"analyst","forked_from":null}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',2,'task.submitted','t_446fd3a505373d58',NULL,1798199074368,99,0,'{"content":"Plan two tickets to Zürich.","images":[],"sender":null,"agent":"default","model":null}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',3,'task.started','t_446fd3a505373d58',NULL,1798199074391,16,0,'{"generation":6}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',4,'message.started','t_446fd3a505373d58',NULL,1798199074581,86,0,'{"message_id":"m_d550839802226388","model":"anthropic:claude-sonnet-5-6","read_seq":3}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',5,'message.delta','t_446fd3a505373d58',NULL,1798199074602,64,0,'{"message_id":"m_d550839802226388","part":"text","text":"Notin"}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',6,'message.delta','t_446fd3a505373d58',NULL,1798199074602,64,0,'{"message_id":"m_d550839802226388","part":"text","text":"g it."}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',7,'message.completed','t_446fd3a505373d58',NULL,1798199074602,530,0,'{"message_id":"m_d550839802226388","message":{"role":"assistant","parts":[{"type":"text","text":"Noting it."},{"type":"tool_call","id":"toolu_cd5df4faf70a0323","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}},{"type":"tool_call","id":"toolu_4ea9b4644c1ff700","name":"double","arguments":{"x":21}}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',8,'tool.started','t_446fd3a505373d58',NULL,1798199074618,133,0,'{"call_id":"toolu_cd5df4faf70a0323","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',9,'tool.completed','t_446fd3a505373d58',NULL,1798199074644,307,0,'{"call_id":"toolu_cd5df4faf70a0323","name":"write_file","success":true,"message":"Wrote notes/trip.txt (25 bytes).","data":{"path":"notes/trip.txt","bytes":25,"diff":"--- /dev/null\n+++ b/notes/trip.txt\n@@ -0,0 +1 @@\n+Zürich, 14 o''clock 🚆\n"},"images":[],"version":null,"digest":null,"duration_ms":19}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',10,'tool.started','t_446fd3a505373d58',NULL,1798199074648,73,0,'{"call_id":"toolu_4ea9b4644c1ff700","name":"double","arguments":{"x":21}}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',11,'tool.completed','t_446fd3a505373d58',NULL,1798199076717,211,0,'{"call_id":"toolu_4ea9b4644c1ff700","name":"double","success":true,"message":"42","data":42,"images":[],"version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","duration_ms":2062}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',12,'message.started','t_446fd3a505373d58',NULL,1798199076753,87,0,'{"message_id":"m_b357a298f518eccc","model":"anthropic:claude-sonnet-5-6","read_seq":11}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',13,'message.delta','t_446fd3a505373d58',NULL,1798199076768,68,0,'{"message_id":"m_b357a298f518eccc","part":"text","text":"It costs "}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',14,'message.delta','t_446fd3a505373d58',NULL,1798199076768,69,0,'{"message_id":"m_b357a298f518eccc","part":"text","text":"42 francs."}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',15,'message.completed','t_446fd3a505373d58',NULL,1798199076768,298,0,'{"message_id":"m_b357a298f518eccc","message":{"role":"assistant","parts":[{"type":"text","text":"It costs 42 francs."}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"end","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_274d1610346fedf1',16,'task.completed','t_446fd3a505373d58',NULL,1798199076779,155,0,'{"text":"It costs 42 francs.","usage":{"input_tokens":200,"output_tokens":40,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0008},"output":null}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',1,'session.created',NULL,NULL,1798199076960,172,0,'{"name":"Trip to Zürich","workspace":"/var/lib/agentevolver/workspaces/s_8200e98d4593ea88","owner":"analyst","forked_from":{"session_id":"s_274d1610346fedf1","seq_no":16}}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',2,'task.submitted','t_446fd3a505373d58',NULL,1798199074368,99,0,'{"content":"Plan two tickets to Zürich.","images":[],"sender":null,"agent":"default","model":null}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',3,'task.started','t_446fd3a505373d58',NULL,1798199074391,16,0,'{"generation":6}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',4,'message.started','t_446fd3a505373d58',NULL,1798199074581,86,0,'{"message_id":"m_d550839802226388","model":"anthropic:claude-sonnet-5-6","read_seq":3}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',5,'message.delta','t_446fd3a505373d58',NULL,1798199074602,64,0,'{"message_id":"m_d550839802226388","part":"text","text":"Notin"}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',6,'message.delta','t_446fd3a505373d58',NULL,1798199074602,64,0,'{"message_id":"m_d550839802226388","part":"text","text":"g it."}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',7,'message.completed','t_446fd3a505373d58',NULL,1798199074602,530,0,'{"message_id":"m_d550839802226388","message":{"role":"assistant","parts":[{"type":"text","text":"Noting it."},{"type":"tool_call","id":"toolu_cd5df4faf70a0323","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}},{"type":"tool_call","id":"toolu_4ea9b4644c1ff700","name":"double","arguments":{"x":21}}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',8,'tool.started','t_446fd3a505373d58',NULL,1798199074618,133,0,'{"call_id":"toolu_cd5df4faf70a0323","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',9,'tool.completed','t_446fd3a505373d58',NULL,1798199074644,307,0,'{"call_id":"toolu_cd5df4faf70a0323","name":"write_file","success":true,"message":"Wrote notes/trip.txt (25 bytes).","data":{"path":"notes/trip.txt","bytes":25,"diff":"--- /dev/null\n+++ b/notes/trip.txt\n@@ -0,0 +1 @@\n+Zürich, 14 o''clock 🚆\n"},"images":[],"version":null,"digest":null,"duration_ms":19}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',10,'tool.started','t_446fd3a505373d58',NULL,1798199074648,73,0,'{"call_id":"toolu_4ea9b4644c1ff700","name":"double","arguments":{"x":21}}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',11,'tool.completed','t_446fd3a505373d58',NULL,1798199076717,211,0,'{"call_id":"toolu_4ea9b4644c1ff700","name":"double","success":true,"message":"42","data":42,"images":[],"version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","duration_ms":2062}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',12,'message.started','t_446fd3a505373d58',NULL,1798199076753,87,0,'{"message_id":"m_b357a298f518eccc","model":"anthropic:claude-sonnet-5-6","read_seq":11}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',13,'message.delta','t_446fd3a505373d58',NULL,1798199076768,68,0,'{"message_id":"m_b357a298f518eccc","part":"text","text":"It costs "}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',14,'message.delta','t_446fd3a505373d58',NULL,1798199076768,69,0,'{"message_id":"m_b357a298f518eccc","part":"text","text":"42 francs."}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',15,'message.completed','t_446fd3a505373d58',NULL,1798199076768,298,0,'{"message_id":"m_b357a298f518eccc","message":{"role":"assistant","parts":[{"type":"text","text":"It costs 42 francs."}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"end","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_8200e98d4593ea88',16,'task.completed','t_446fd3a505373d58',NULL,1798199076779,155,0,'{"text":"It costs 42 francs.","usage":{"input_tokens":200,"output_tokens":40,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0008},"output":null}');
CREATE TABLE examinations (
    component TEXT NOT NULL REFERENCES components (id),
    interface TEXT NOT NULL,
    PRIMARY KEY (component, interface)
);
CREATE TABLE found_components (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    component TEXT NOT NULL REFERENCES components (id),
    found_ms BIGINT NOT NULL,
    PRIMARY KEY (stream, component)
);
CREATE TABLE held_out_cases (
    component TEXT NOT NULL REFERENCES components (id),
    case_id TEXT NOT NULL REFERENCES cases (id),
    
    interface TEXT NOT NULL,
    PRIMARY KEY (component, case_id, interface)
);
INSERT INTO "held_out_cases" VALUES('tool/double','1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172','');
INSERT INTO "held_out_cases" VALUES('environment/counter','a2f38643abb142e97db7aecd6420fcbe6b1e8b536766739e4306fed7ecd4a4e3','');
INSERT INTO "held_out_cases" VALUES('skill/shouting','5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863','');
INSERT INTO "held_out_cases" VALUES('agent/crier','5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863','');
CREATE TABLE large_payloads (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (stream, seq_no)
);
CREATE TABLE memory_cursors (
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    agent TEXT NOT NULL,
    seq_no BIGINT NOT NULL,
    PRIMARY KEY (stream, agent)
);
CREATE TABLE memory_revisions (
    tenant TEXT NOT NULL,
    owner TEXT NOT NULL,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    revision BIGINT NOT NULL,
    content TEXT NOT NULL,
    action TEXT NOT NULL,
    author TEXT NOT NULL,
    
    undo_to BIGINT,
    time_ms BIGINT NOT NULL,
    PRIMARY KEY (tenant, owner, agent, source, revision)
);
INSERT INTO "memory_revisions" VALUES('','analyst','default','',1,'- Prefers the bus.','edited','analyst',0,1798199076846);
INSERT INTO "memory_revisions" VALUES('','analyst','default','',2,'- Prefers the train.','edited','analyst',1,1798199076893);
CREATE TABLE migrations (number BIGINT PRIMARY KEY, applied_ms BIGINT NOT NULL);
INSERT INTO "migrations" VALUES(1,1798199038890);
INSERT INTO "migrations" VALUES(2,1798199038892);
INSERT INTO "migrations" VALUES(3,1798199038892);
INSERT INTO "migrations" VALUES(4,1798199038893);
INSERT INTO "migrations" VALUES(5,1798199038921);
INSERT INTO "migrations" VALUES(6,1798199038963);
INSERT INTO "migrations" VALUES(7,1798199038964);
INSERT INTO "migrations" VALUES(9,1798199038992);
CREATE TABLE modes (
    stream TEXT PRIMARY KEY REFERENCES streams (id) ON DELETE CASCADE,
    mode TEXT NOT NULL
);
CREATE TABLE passages (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    seq_no BIGINT NOT NULL,
    folded TEXT NOT NULL,
    PRIMARY KEY (session_id, seq_no)
);
INSERT INTO "passages" VALUES('s_274d1610346fedf1',1,'trip to zürich');
INSERT INTO "passages" VALUES('s_274d1610346fedf1',2,'plan two tickets to zürich.');
INSERT INTO "passages" VALUES('s_274d1610346fedf1',16,'it costs 42 francs.');
INSERT INTO "passages" VALUES('s_8200e98d4593ea88',1,'trip to zürich');
INSERT INTO "passages" VALUES('s_8200e98d4593ea88',2,'plan two tickets to zürich.');
INSERT INTO "passages" VALUES('s_8200e98d4593ea88',16,'it costs 42 francs.');
CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    
    result TEXT,
    
    stream TEXT REFERENCES streams (id) ON DELETE CASCADE
);
INSERT INTO "receipts" VALUES('88f84a0e005f79ae27dafb5adad9d1d890e4fda20003cb8a31d19ec6ab47b4d8','734c677778ceb6ac45f4e370f3d4fa188b0cf6892fa6a3d6dc79fa187876b671',1798199040554,'',NULL);
INSERT INTO "receipts" VALUES('264153eca8b346c58d78522eef20d26c0ccc2d52c03278e2c26140226a9b64b6','62c202622e348aed295cc5d1180c3f48960f3087fea35bd3a5d393ce146807d7',1798199040681,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('3575b6142d4d7fd4ecfd59093733ea22679bacdeb4ada8bbaa8e617c00eaef00','b340856732f419d2389b46e107699884546dbf69170e2114ee6fd814e778f4ba',1798199046900,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","verification_id":1,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:06.820Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('0a351b79c644933d0bc0eafc884040c61b18ead1ef5ba000e6095c4ff0e1f1a5','7367521b04fdbc20e2504d4bbc79ae87f0969361f6f507d839aed019db282daf',1798199046953,'{"live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('d96662f085e10ce8525f6c9e9fdc211c1401a44c5ed62015b44905a0bde9114f','284168f62f7a00039ae5a3d2ddfb8845a55887e1ac3d25d6619c558557e85549',1798199047101,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('d0c5841c7898454f114c701ed8fe14714e888c9e7cad40ae797aee4841eb140a','3af9021c5c025a5a9b1b7242d8328a30962bdf8e97230dcde86bb17c80e7e4a9',1798199052233,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","verification_id":2,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","status":"passed","origin":"author","given":"add {\"amount\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","status":"passed","origin":"author","given":"add {\"amount\": 1}","expected":"1","actual":"1","detail":"","trials":null},{"case_id":"417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994","status":"passed","origin":"author","given":"add {\"amount\": 2}","expected":"2","actual":"2","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"A total that lasts for the session.","interface":{"add":{"description":"Add to the total, and return it.","parameters":{"type":"object","properties":{"amount":{"type":"integer"}},"required":["amount"]},"mutates":null},"state":{"description":"Show the state of: A total that lasts for the session.","parameters":{"type":"object","properties":{}},"mutates":false}}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:12.119Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('2c082c501465049b01286addf849a5b7ab421e18a223b0c4cc873c4ea8a7816e','2c9fa23948a3ff090d877e5bee86f5496ea3945601d8806de8883436fdf5b4c9',1798199052267,'{"live":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('a74cd06a0f109b7e0cd1079efc02fe0bb518c98f8c8179831aabc5781c66c261','0ad84f6e437ace0b93732b1e6af7698738c4e22e07771ccfca37627bf7bb20db',1798199052476,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('b8f6868e450a78e5f8e62a530534bf1ee47a3f3b197be63d8dc5ea0e7ed4b211','23bb0964ffb2b2f5dfb79a09bc5199b6a35edbc68c75eb26c86c40d53a9a7331',1798199062994,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","verification_id":3,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 results changed, for the reviewer to judge. Better than what is live: it passed 9 of 9 runs against 0, and used 2,160 tokens against 1,080. The skill was loaded in 9.","total":3,"failures":0,"changed":3,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"changed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"changed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"changed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"1 result changed, for the reviewer to judge.","total":0,"failures":0,"changed":1,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Use when asked to shout.","interface":{}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:22.969Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('c79a9b63ce2c7bd8e530d4fe6f8e7bf0d7d6d18e9d5b2473457dcb07fcec58f8','a88d007ffb370a6a60fa2e407cf9d4a9cc753d92e22b6b400f2447e702ab174d',1798199063003,'{"live":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('cbf33212c7b20f6be7bc435750dab1b3d7916d16606644fda14cce2efc21c844','dca4572ac5006ed3a836d01ab2cce7d303adc31847d0b126ae1b1e4ad7443f42',1798199063059,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('06d6382c91e821328ad4971aaf95f5c70914934ff9feb52689578e2526a82002','eb818b48144431ac67e01c63b0c122a32e5f197141e1c3af80d9ee98943d9376',1798199065866,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","verification_id":4,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed. No better than what is live: it passed 9 of 9 runs against 9, and used 1,080 tokens against 2,160.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"passed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"passed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"passed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Shouts a word.","interface":{"tools":[],"skills":null,"agents":null}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:25.848Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('036f1439bf24dd767291fbd21481311238558559679ff17fc46c8cc9b2e0b687','e2705c80cbcc65185b729624565953f02b6ea7e6664655bf142edc839bb780c7',1798199065878,'{"live":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('6c37fc93e880d31ad6544ea1deb772facc37cb562ea7951da5d79122b37dc767','b6717d127b03807d173376b9280681d18798dd9266d89393037a7e9941ea7456',1798199069748,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","verification_id":5,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:29.708Z","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('72751e3cdc1c685bb19997691c2a92fd424907ba6037f30db0a5bbf4d08dfa18','496a0a733660f7f71624b92ffbf871c3cd1d547729546b70642f7e85f0080aff',1798199069774,'{"live":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live_version":2}',NULL);
INSERT INTO "receipts" VALUES('0ab9dbf4283efd892adc039f03d29e63100a356879e039c2e6b3fca23b8c2128','304336b7fe8c337b00843e32a87b0e288ace4b0575eaec3d0971f29765b7209e',1798199069827,'{"live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('1732596ddcddc7a109824b414fd040f7debb85463f92ef0acace756bb0d285ff','b46f19025ab90fc2b232b9c4902042689f9422f3ed144c3948cd804230e7f6ca',1798199074162,'{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","verification_id":6,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:34.141Z","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('0731b4888eede095630323206fd809b39c0c20bf0b265c8c2fbfae98a653b6a9','23eacc90faa946ac3acf52b960dd2de861dfdc66b2d3d7212c96327083107a35',1798199074196,'{}',NULL);
INSERT INTO "receipts" VALUES('78c831fbdeb5bd3b7f4d1eb0ff25160331672c9b25f4e162450ade24c25ac0fd','7f6ce885019e2d6023ca4f913d70959890332ff52fcdf0108ac6aed89dcdb315',1798199074224,'{}',NULL);
INSERT INTO "receipts" VALUES('b6db84e0cc335ac4509e95486bd4845a827096fdb2d4a2ab7eb9a129187a800e','c4b39ba951cdd978820308b9614f407e0f1c074c39977ccea88540771088540f',1798199074247,'{}',NULL);
INSERT INTO "receipts" VALUES('3b9ead02d8d654bb78b01a24f3dd63f95f2a4a42a2509624ac2e376677a3608b','6c7bc83a3d8221993850631c9bd57563d81b243495e8bcb8afefa83e8e067422',1798199074270,'{}',NULL);
INSERT INTO "receipts" VALUES('a9af30b71b50fd737b80a2c23e9bf08285fbe0fbb374034e81fcd5c0a796ea0f','39b4c869d734f1548ce76a46830ed017a1a4ab64aaf31524a27d85eb82ecabd1',1798199074329,'{"session_id":"s_274d1610346fedf1","name":"Trip to Zürich","owner":"analyst","source":"","workspace":"/var/lib/agentevolver/workspaces/s_274d1610346fedf1","owns_workspace":true,"mode":"auto","status":"idle","task_id":null,"last_seq":1,"usage":{"input_tokens":0,"output_tokens":0,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":null},"created_at":"2026-12-25T11:44:34.305Z","updated_at":"2026-12-25T11:44:34.305Z"}','s_274d1610346fedf1');
INSERT INTO "receipts" VALUES('8926d3145124eab3aaebd5139de99f2fa186f9fad09abd5fbeb38aa5d89f8e61','b58ebafb6a3bb5b6883edd28f664afba6d9b2bc6302dd618e5b50ca084fbd836',1798199074379,'{"task_id":"t_446fd3a505373d58"}','s_274d1610346fedf1');
INSERT INTO "receipts" VALUES('4ec16a5a6e0a26f9dfcca773ba6a3b0b1ca6b29dce4ef1a8b5e11452774444c7','35d00331f9a760249b7c7b1464ce063110b1c3e6c0efb4f97acbb99a3e47302c',1798199076837,'{"scope":{"tenant":"","user":"analyst","agent":"default","source":""},"content":"- Prefers the bus.","revision":1,"can_undo":true}',NULL);
INSERT INTO "receipts" VALUES('5569c5b59a456d90924cb529df7de2fa166574b401b27ad5abcecc8f0915d917','baf4c7735e69984f782817ef66e658952def494019625005380736563f7c7629',1798199076886,'{"scope":{"tenant":"","user":"analyst","agent":"default","source":""},"content":"- Prefers the train.","revision":2,"can_undo":true}',NULL);
INSERT INTO "receipts" VALUES('b5e1e0526e0ce935b321bb2d77d47424b966611bd8fd2c7515b28699bf603672','ae46d7bf677e13f1776a79a39d7dacbaf50f715bc2109ffc57fcead15aaadcc1',1798199076993,'{"session_id":"s_8200e98d4593ea88","name":"Trip to Zürich","owner":"analyst","source":"","workspace":"/var/lib/agentevolver/workspaces/s_8200e98d4593ea88","owns_workspace":true,"mode":"auto","status":"idle","task_id":null,"last_seq":16,"usage":{"input_tokens":0,"output_tokens":0,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":null},"created_at":"2026-12-25T11:44:36.948Z","updated_at":"2026-12-25T11:44:36.948Z"}','s_8200e98d4593ea88');
INSERT INTO "receipts" VALUES('b1c88653097c09c61c3343a296afc5df652fa45330f1f76a414a420cb05a77fe','c85cd5383d8e1a699d0e5c2c8c5007e38f70bd0397c73699250cce82b419e7e2',1798199077025,'{"name":"RAIL_KEY","overridden":false}',NULL);
INSERT INTO "receipts" VALUES('e074a4027fd45bee4076e6eabe79ef0439520a79adf8228b328d3d82ccb8bb35','c7ca3d7c53c86b5c13d07fc87a556cb1cb9a48605df8fe8b9063e920aaf8a10a',1798199077293,'{"version":2,"restart_required":[],"overridden":[]}',NULL);
INSERT INTO "receipts" VALUES('409d345eef69e5171199feb073ad5dca2fa083894dd0380dad1f29c8fc9d4f8e','5958bf6d579f006b57afbb568ba70ccd3812ce1bc721bd90841214dc65f7c8f8',1798199077336,'{"version":3,"restart_required":[],"overridden":[]}',NULL);
CREATE TABLE recorded_calls (
    id TEXT PRIMARY KEY,
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    component TEXT NOT NULL REFERENCES components (id),
    owner TEXT NOT NULL,
    call_id TEXT,
    time_ms BIGINT NOT NULL,
    replayable BIGINT NOT NULL,
    kept BIGINT NOT NULL,
    record TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "recorded_calls" VALUES('7ca127cbf285265e1b00899b6aab1106b548e262a401a7cc1dbae4e4e7f474b3','s_274d1610346fedf1','tool/double','analyst','toolu_4ea9b4644c1ff700',1798199076712,1,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","recorded_call":"7ca127cbf285265e1b00899b6aab1106b548e262a401a7cc1dbae4e4e7f474b3","session_id":"s_274d1610346fedf1","call_id":"toolu_4ea9b4644c1ff700","outcome":"answered","arguments":{"x":21},"files":[],"result":"42","kept":false,"at":"2026-12-25T11:44:36.711Z"}','{"arguments": {"x": 21}, "files": {}, "answerer": "cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9", "outcome": "answered", "answer": "49461067795a7985fd1114806ff45c2891c65ed69b7877ae83d23bf575f5d45c"}');
CREATE TABLE replay_results (
    verification BIGINT NOT NULL REFERENCES verifications (id),
    position BIGINT NOT NULL,
    stream TEXT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
    result TEXT NOT NULL,
    PRIMARY KEY (verification, position)
);
CREATE TABLE retired_cases (
    component TEXT NOT NULL REFERENCES components (id),
    case_id TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (component, case_id)
);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY REFERENCES streams (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    owner_role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    source TEXT NOT NULL,
    
    workspace TEXT,
    
    deleting BIGINT NOT NULL DEFAULT 0,
    created_ms BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL,
    
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION
);
INSERT INTO "sessions" VALUES('s_274d1610346fedf1','Trip to Zürich','analyst','user','','',NULL,0,1798199074305,1798199076780,200,40,0,0,0.0008);
INSERT INTO "sessions" VALUES('s_8200e98d4593ea88','Trip to Zürich','analyst','user','','',NULL,0,1798199076948,1798199076948,0,0,0,0,NULL);
CREATE TABLE spending (
    period_ms BIGINT NOT NULL,
    owner TEXT NOT NULL,
    tasks BIGINT NOT NULL DEFAULT 0,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION,
    PRIMARY KEY (period_ms, owner)
);
INSERT INTO "spending" VALUES(1798198200000,'analyst',1,200,40,0,0,0.0008);
CREATE TABLE stack (
    pushed BIGINT PRIMARY KEY,
    popped BIGINT,
    component TEXT NOT NULL REFERENCES components (id),
    digest TEXT NOT NULL REFERENCES versions (digest),
    verification BIGINT NOT NULL REFERENCES verifications (id),
    calls BIGINT NOT NULL DEFAULT 0,
    
    recent TEXT NOT NULL DEFAULT '[]'
);
INSERT INTO "stack" VALUES(1,NULL,'tool/double','cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9',1,1,'[null]');
INSERT INTO "stack" VALUES(2,NULL,'environment/counter','235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae',2,0,'[]');
INSERT INTO "stack" VALUES(3,NULL,'skill/shouting','d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027',3,0,'[]');
INSERT INTO "stack" VALUES(4,NULL,'agent/crier','441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab',4,0,'[]');
INSERT INTO "stack" VALUES(5,6,'tool/double','a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66',5,0,'[]');
CREATE TABLE streams (
    id TEXT PRIMARY KEY,
    last_seq BIGINT NOT NULL DEFAULT 0,
    
    fence BIGINT NOT NULL DEFAULT 0
);
INSERT INTO "streams" VALUES('runtime',26,0);
INSERT INTO "streams" VALUES('s_274d1610346fedf1',16,1);
INSERT INTO "streams" VALUES('s_8200e98d4593ea88',16,0);
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    
    seq_no BIGINT NOT NULL,
    status TEXT NOT NULL,
    title TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT,
    attended BIGINT NOT NULL,
    generation BIGINT,
    cancel_requested BIGINT NOT NULL DEFAULT 0,
    
    taken_seq BIGINT,
    resumes BIGINT NOT NULL DEFAULT 0,
    created_ms BIGINT NOT NULL,
    started_ms BIGINT,
    finished_ms BIGINT,
    input_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd DOUBLE PRECISION
, remind_ms BIGINT NOT NULL DEFAULT 0, turn BIGINT NOT NULL DEFAULT 0);
INSERT INTO "tasks" VALUES('t_446fd3a505373d58','s_274d1610346fedf1',2,'completed','Plan two tickets to Zürich.','default',NULL,1,6,0,3,0,1798199074368,1798199074391,1798199076779,200,40,0,0,0.0008,0,0);
CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    
    digest TEXT NOT NULL UNIQUE,
    created_ms BIGINT NOT NULL
);
INSERT INTO "tokens" VALUES('analyst','user','','81bb63f5b99a82b01bfb396bf24e0a418268d50c47378c95114ef904a4535cae',1798199040569);
CREATE TABLE verifications (
    id BIGINT PRIMARY KEY,
    digest TEXT NOT NULL REFERENCES versions (digest),
    contract TEXT,
    
    own_cases TEXT NOT NULL,
    statuses TEXT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "verifications" VALUES(1,'cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9','{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}}','["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"]','{"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172":"passed","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58":"passed","d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097":"passed","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45":"passed"}','{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","verification_id":1,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172","status":"passed","origin":"operator","given":"{\"x\": 3}","expected":"6","actual":"6","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:06.820Z"}');
INSERT INTO "verifications" VALUES(2,'235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae','{"description":"A total that lasts for the session.","interface":{"add":{"description":"Add to the total, and return it.","parameters":{"type":"object","properties":{"amount":{"type":"integer"}},"required":["amount"]},"mutates":null},"state":{"description":"Show the state of: A total that lasts for the session.","parameters":{"type":"object","properties":{}},"mutates":false}}}','["c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994"]','{"417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994":"passed","a2f38643abb142e97db7aecd6420fcbe6b1e8b536766739e4306fed7ecd4a4e3":"passed","a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e":"passed","c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812":"passed"}','{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","verification_id":2,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","status":"passed","origin":"author","given":"add {\"amount\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","status":"passed","origin":"author","given":"add {\"amount\": 1}","expected":"1","actual":"1","detail":"","trials":null},{"case_id":"417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994","status":"passed","origin":"author","given":"add {\"amount\": 2}","expected":"2","actual":"2","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"a2f38643abb142e97db7aecd6420fcbe6b1e8b536766739e4306fed7ecd4a4e3","status":"passed","origin":"operator","given":"add {\"amount\": 3}","expected":"3","actual":"3","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"A total that lasts for the session.","interface":{"add":{"description":"Add to the total, and return it.","parameters":{"type":"object","properties":{"amount":{"type":"integer"}},"required":["amount"]},"mutates":null},"state":{"description":"Show the state of: A total that lasts for the session.","parameters":{"type":"object","properties":{}},"mutates":false}}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:12.119Z"}');
INSERT INTO "verifications" VALUES(3,'d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027','{"description":"Use when asked to shout.","interface":{}}','["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"]','{"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99":"changed","5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863":"changed","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617":"changed","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5":"changed"}','{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","verification_id":3,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 results changed, for the reviewer to judge. Better than what is live: it passed 9 of 9 runs against 0, and used 2,160 tokens against 1,080. The skill was loaded in 9.","total":3,"failures":0,"changed":3,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"changed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"changed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"changed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"1 result changed, for the reviewer to judge.","total":1,"failures":0,"changed":1,"cases":[{"case_id":"5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863","status":"changed","origin":"operator","given":"\"Shout four\"","expected":"{\"expect\": \"FOUR\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Use when asked to shout.","interface":{}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:22.969Z"}');
INSERT INTO "verifications" VALUES(4,'441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab','{"description":"Shouts a word.","interface":{"tools":[],"skills":null,"agents":null}}','["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"]','{"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99":"passed","5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863":"passed","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617":"passed","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5":"passed"}','{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","verification_id":4,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed. No better than what is live: it passed 9 of 9 runs against 9, and used 1,080 tokens against 2,160.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"passed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"passed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"passed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863","status":"passed","origin":"operator","given":"\"Shout four\"","expected":"{\"expect\": \"FOUR\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Shouts a word.","interface":{"tools":[],"skills":null,"agents":null}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:25.848Z"}');
INSERT INTO "verifications" VALUES(5,'a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66','{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}}','["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"]','{"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172":"passed","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58":"passed","d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097":"passed","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45":"passed"}','{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","verification_id":5,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172","status":"passed","origin":"operator","given":"{\"x\": 3}","expected":"6","actual":"6","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:29.708Z"}');
INSERT INTO "verifications" VALUES(6,'b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9','{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}}','["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"]','{"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172":"passed","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58":"passed","d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097":"passed","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45":"passed"}','{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","verification_id":6,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172","status":"passed","origin":"operator","given":"{\"x\": 3}","expected":"6","actual":"6","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T11:44:34.141Z"}');
CREATE TABLE versions (
    digest TEXT PRIMARY KEY,
    component TEXT NOT NULL REFERENCES components (id),
    number BIGINT NOT NULL,
    
    shape TEXT,
    record TEXT NOT NULL,
    files TEXT NOT NULL,
    
    submission TEXT NOT NULL,
    author_stream TEXT,
    verification BIGINT,
    verdict TEXT,
    waits_for TEXT,
    rejection TEXT,
    granted BIGINT NOT NULL DEFAULT 0,
    
    unconfined BIGINT NOT NULL DEFAULT 0,
    packages TEXT,
    UNIQUE (component, number)
);
INSERT INTO "versions" VALUES('cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9','tool/double',1,'3e3added5184c7fdff0d58902e38eefddae9600fe1334253a5e3f30a4b56b096','{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","description":"Multiply a whole number by two.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T11:44:00.738Z"}','{"tool.py":"def double(x: int):\n    \"\"\"Multiply a whole number by two.\"\"\"\n    return x * 2\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"],"retire":[]}',NULL,1,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae','environment/counter',1,'38d8755756cd9edb23a724c4754e27b2ac52e9778b3a1b721d01da804def0d9e','{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","description":"A total that lasts for the session.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T11:44:07.139Z"}','{"environment.py":"from agentevolver import Environment, action\n\n\nclass Counter(Environment):\n    name: str = \"counter\"\n    description: str = \"A total that lasts for the session.\"\n    total: int = 0\n\n    @action\n    def add(self, amount: int) -> int:\n        \"\"\"Add to the total, and return it.\"\"\"\n        self.total += amount\n        return self.total\n\n    def get_state(self) -> dict:\n        return {\"total\": self.total}\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994"],"retire":[]}',NULL,2,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027','skill/shouting',1,'cac921e6eb73c5a03f258b9a5a87575851a541c6cc4ee13424c9905ebfb24a3e','{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","description":"Use when asked to shout.","mutates":null,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T11:44:13.090Z"}','{"SKILL.md":"---\nname: shouting\ndescription: Use when asked to shout.\n---\n\nAnswer in capitals.\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"],"retire":[]}',NULL,3,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab','agent/crier',1,'cac921e6eb73c5a03f258b9a5a87575851a541c6cc4ee13424c9905ebfb24a3e','{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","description":"Shouts a word.","mutates":null,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T11:44:23.125Z"}','{"agent.yaml":"name: crier\ndescription: Shouts a word.\nprompt: Answer in capitals.\ntools: []\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"],"retire":[]}',NULL,4,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66','tool/double',2,'fbbb8df319ecf617336d672eeede8c96069ce112eaf28c9254e89efd9d5b869c','{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","description":"Multiply a whole number by two.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T11:44:25.922Z"}','{"tool.py":"def double(x: int):\n    \"\"\"Multiply a whole number by two.\"\"\"\n    return x + x\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"],"retire":[]}',NULL,5,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9','tool/double',3,'5dce092ca6efc2c0a35dd25f3b1c3461f7864aa4f5b3cafcbfb1a27f6c45168a','{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","description":"Multiply a whole number by two.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T11:44:29.885Z"}','{"tool.py":"def double(x: int):\n    \"\"\"Multiply a whole number by two.\"\"\"\n    return 2 * x\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"],"retire":[]}',NULL,6,'passed','promotion',NULL,0,0,NULL);
CREATE INDEX sessions_by_recency ON sessions (updated_ms, id);
CREATE INDEX sessions_by_owner ON sessions (owner, updated_ms, id);
CREATE INDEX sessions_being_deleted ON sessions (id) WHERE deleting = 1;
CREATE INDEX tasks_by_session ON tasks (session_id, seq_no);
CREATE INDEX tasks_unfinished ON tasks (session_id, seq_no) WHERE finished_ms IS NULL;
CREATE INDEX tasks_by_age ON tasks (created_ms, id);
CREATE INDEX tasks_unfinished_by_age ON tasks (created_ms, id) WHERE finished_ms IS NULL;
CREATE INDEX accepted_by_session ON accepted (session_id);
CREATE INDEX receipts_by_age ON receipts (created_ms);
CREATE INDEX receipts_by_stream ON receipts (stream);
CREATE INDEX versions_by_shape ON versions (shape);
CREATE INDEX versions_waiting ON versions (verification) WHERE waits_for IS NOT NULL;
CREATE INDEX versions_rejected ON versions (author_stream) WHERE rejection IS NOT NULL;
CREATE INDEX stack_by_component ON stack (component, pushed);
CREATE INDEX stack_by_popped ON stack (popped);
CREATE INDEX component_history_by_component ON component_history (component, generation);
CREATE INDEX drafts_by_version ON drafts (component, number);
CREATE INDEX recorded_calls_by_component ON recorded_calls (component, replayable, kept, time_ms);
CREATE INDEX recorded_calls_by_stream ON recorded_calls (stream, call_id);
CREATE INDEX replay_results_by_stream ON replay_results (stream);
CREATE INDEX tasks_to_announce ON tasks (remind_ms) WHERE finished_ms IS NULL;
COMMIT;
