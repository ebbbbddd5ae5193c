BEGIN TRANSACTION;
CREATE TABLE accepted (
    request_key TEXT PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    made TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
INSERT INTO "accepted" VALUES('31ccb0f38c982c3f1201cea434dd93f286e10cbf6608c40bccca97bf09d2e0a5','s_9cf99aa945ec5fe8','s_9cf99aa945ec5fe8',1798203024656);
INSERT INTO "accepted" VALUES('e9ee5af1fe7e6681132790397f0a190a852766e31ac77f8aba9af47527937ecc','s_9cf99aa945ec5fe8','t_095cff23c1600eaa',1798203024663);
INSERT INTO "accepted" VALUES('ddee7a5a13f70ec3138275a70a6c8e724029076a4c63100f4e10e1982321d195','s_d5205d88cde36ca0','s_d5205d88cde36ca0',1798203025105);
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
CREATE TABLE channel_chats (
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    PRIMARY KEY (channel, chat)
);
CREATE TABLE channel_messages (
    
    id TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    sender TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
CREATE TABLE channel_replies (
    task_id TEXT PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    reply_to TEXT NOT NULL,
    sender TEXT NOT NULL,
    
    seq_no BIGINT NOT NULL DEFAULT 0,
    parts BIGINT NOT NULL DEFAULT 0
);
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
INSERT INTO "component_history" VALUES(1,'tool/double','{"generation":1,"action":"promoted","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T12:50:19.991Z"}');
INSERT INTO "component_history" VALUES(2,'environment/counter','{"generation":2,"action":"promoted","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","live":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T12:50:20.962Z"}');
INSERT INTO "component_history" VALUES(3,'skill/shouting','{"generation":3,"action":"promoted","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","live":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T12:50:22.865Z"}');
INSERT INTO "component_history" VALUES(4,'agent/crier','{"generation":4,"action":"promoted","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","live":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","live_version":1,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T12:50:23.170Z"}');
INSERT INTO "component_history" VALUES(5,'tool/double','{"generation":5,"action":"promoted","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live_version":2,"by":"operator","automatic":false,"reason":"","recorded_call":null,"at":"2026-12-25T12:50:23.789Z"}');
INSERT INTO "component_history" VALUES(6,'tool/double','{"generation":6,"action":"rolled_back","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1,"by":"operator","automatic":false,"reason":"It is no better.","recorded_call":null,"at":"2026-12-25T12:50:23.793Z"}');
CREATE TABLE component_sessions (
    digest TEXT NOT NULL REFERENCES versions (digest),
    stream TEXT NOT NULL,
    PRIMARY KEY (digest, stream)
);
INSERT INTO "component_sessions" VALUES('cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9','s_9cf99aa945ec5fe8');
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
INSERT INTO "component_usage" VALUES('cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9',1798200000000,1,0,0,375273,375273,1798203025073);
CREATE TABLE components (
    
    id TEXT PRIMARY KEY,
    locked BIGINT NOT NULL DEFAULT 0,
    flag TEXT,
    
    tries TEXT NOT NULL DEFAULT '[]',
    used_ms BIGINT NOT NULL DEFAULT 0
);
INSERT INTO "components" VALUES('tool/double',0,NULL,'[]',1798203025073);
INSERT INTO "components" VALUES('environment/counter',0,NULL,'[]',1798203020962);
INSERT INTO "components" VALUES('skill/shouting',0,NULL,'[]',1798203022866);
INSERT INTO "components" VALUES('agent/crier',0,NULL,'[]',1798203023170);
CREATE TABLE config_snapshots (
    version BIGINT PRIMARY KEY,
    content TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_ms BIGINT NOT NULL
);
INSERT INTO "config_snapshots" VALUES(1,'','file','first start',1798203019134);
INSERT INTO "config_snapshots" VALUES(2,'[tasks]
max_queued = 7
','operator','set tasks.max_queued',1798203025130);
INSERT INTO "config_snapshots" VALUES(3,'[tasks]
max_queued = 9
','operator','set tasks.max_queued',1798203025174);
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
INSERT INTO "events" VALUES('runtime',1,'extension.updated',NULL,NULL,1798203019157,70,0,'{"kind":"tool","name":"double","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',2,'extension.proposed',NULL,NULL,1798203019164,226,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',3,'extension.verified',NULL,NULL,1798203019975,769,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',4,'extension.promoted',NULL,NULL,1798203019992,169,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',5,'extension.updated',NULL,NULL,1798203020001,78,0,'{"kind":"environment","name":"counter","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',6,'extension.proposed',NULL,NULL,1798203020012,234,0,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',7,'extension.verified',NULL,NULL,1798203020952,777,0,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',8,'extension.promoted',NULL,NULL,1798203020962,177,0,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',9,'extension.updated',NULL,NULL,1798203020968,73,0,'{"kind":"skill","name":"shouting","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',10,'extension.proposed',NULL,NULL,1798203021014,229,0,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',11,'extension.verified',NULL,NULL,1798203022861,1009,0,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"The reviewer must judge 3 tasks where some run failed, with it or without it. Better than what is live: it passed 9 of 9 runs against 0, and used 2,160 tokens against 1,080. The skill was loaded in 9.","total":3,"failures":0,"changed":3,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"The reviewer must judge 1 task where some run failed, with it or without it.","total":0,"failures":0,"changed":1,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',12,'extension.promoted',NULL,NULL,1798203022866,172,0,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',13,'extension.updated',NULL,NULL,1798203022868,70,0,'{"kind":"agent","name":"crier","change":"cases_added","by":"operator"}');
INSERT INTO "events" VALUES('runtime',14,'extension.proposed',NULL,NULL,1798203022877,226,0,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',15,'extension.verified',NULL,NULL,1798203023166,868,0,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed. No better than what is live: it passed 9 of 9 runs against 9, and used 1,080 tokens against 2,160.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null}');
INSERT INTO "events" VALUES('runtime',16,'extension.promoted',NULL,NULL,1798203023170,169,0,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","previous":null,"by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',17,'extension.proposed',NULL,NULL,1798203023174,226,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',18,'extension.verified',NULL,NULL,1798203023786,821,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9"}');
INSERT INTO "events" VALUES('runtime',19,'extension.promoted',NULL,NULL,1798203023790,231,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","previous":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","by":"operator","automatic":false}');
INSERT INTO "events" VALUES('runtime',20,'extension.rolled_back',NULL,NULL,1798203023794,293,0,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1,"by":"operator","automatic":false,"reason":"It is no better.","recorded_call":null}');
INSERT INTO "events" VALUES('runtime',21,'extension.proposed',NULL,NULL,1798203023797,226,0,'{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":""}');
INSERT INTO "events" VALUES('runtime',22,'extension.verified',NULL,NULL,1798203024638,821,0,'{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9"}');
INSERT INTO "events" VALUES('runtime',23,'extension.updated',NULL,NULL,1798203024643,70,0,'{"kind":"tool","name":"double","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('runtime',24,'extension.updated',NULL,NULL,1798203024645,78,0,'{"kind":"environment","name":"counter","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('runtime',25,'extension.updated',NULL,NULL,1798203024646,73,0,'{"kind":"skill","name":"shouting","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('runtime',26,'extension.updated',NULL,NULL,1798203024648,70,0,'{"kind":"agent","name":"crier","change":"tries_reset","by":"operator"}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',1,'session.created',NULL,NULL,1798203024655,129,0,'{"name":"Trip to Zürich","workspace":"/var/lib/agentevolver/workspaces/s_9cf99aa945ec5fe8","owner":"analyst","forked_from":null}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',2,'task.submitted','t_095cff23c1600eaa',NULL,1798203024663,99,0,'{"content":"Plan two tickets to Zürich.","images":[],"sender":null,"agent":"default","model":null}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',3,'task.started','t_095cff23c1600eaa',NULL,1798203024669,16,0,'{"generation":6}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',4,'message.started','t_095cff23c1600eaa',NULL,1798203024688,86,0,'{"message_id":"m_a803da5044a9cec1","model":"anthropic:claude-sonnet-5-6","read_seq":3}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',5,'message.delta','t_095cff23c1600eaa',NULL,1798203024688,69,0,'{"message_id":"m_a803da5044a9cec1","part":"text","text":"Noting it."}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',6,'message.completed','t_095cff23c1600eaa',NULL,1798203024688,530,0,'{"message_id":"m_a803da5044a9cec1","message":{"role":"assistant","parts":[{"type":"text","text":"Noting it."},{"type":"tool_call","id":"toolu_e714f037a8f286ad","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}},{"type":"tool_call","id":"toolu_57aebd9e19d5c92b","name":"double","arguments":{"x":21}}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',7,'tool.started','t_095cff23c1600eaa',NULL,1798203024691,133,0,'{"call_id":"toolu_e714f037a8f286ad","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',8,'tool.completed','t_095cff23c1600eaa',NULL,1798203024696,306,0,'{"call_id":"toolu_e714f037a8f286ad","name":"write_file","success":true,"message":"Wrote notes/trip.txt (25 bytes).","data":{"path":"notes/trip.txt","bytes":25,"diff":"--- /dev/null\n+++ b/notes/trip.txt\n@@ -0,0 +1 @@\n+Zürich, 14 o''clock 🚆\n"},"images":[],"version":null,"digest":null,"duration_ms":3}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',9,'tool.started','t_095cff23c1600eaa',NULL,1798203024704,73,0,'{"call_id":"toolu_57aebd9e19d5c92b","name":"double","arguments":{"x":21}}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',10,'tool.completed','t_095cff23c1600eaa',NULL,1798203025075,210,0,'{"call_id":"toolu_57aebd9e19d5c92b","name":"double","success":true,"message":"42","data":42,"images":[],"version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","duration_ms":377}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',11,'message.started','t_095cff23c1600eaa',NULL,1798203025081,87,0,'{"message_id":"m_35ffc140be17f283","model":"anthropic:claude-sonnet-5-6","read_seq":10}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',12,'message.delta','t_095cff23c1600eaa',NULL,1798203025081,78,0,'{"message_id":"m_35ffc140be17f283","part":"text","text":"It costs 42 francs."}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',13,'message.completed','t_095cff23c1600eaa',NULL,1798203025081,298,0,'{"message_id":"m_35ffc140be17f283","message":{"role":"assistant","parts":[{"type":"text","text":"It costs 42 francs."}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"end","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_9cf99aa945ec5fe8',14,'task.completed','t_095cff23c1600eaa',NULL,1798203025084,155,0,'{"text":"It costs 42 francs.","usage":{"input_tokens":200,"output_tokens":40,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0008},"output":null}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',1,'session.created',NULL,NULL,1798203025105,172,0,'{"name":"Trip to Zürich","workspace":"/var/lib/agentevolver/workspaces/s_d5205d88cde36ca0","owner":"analyst","forked_from":{"session_id":"s_9cf99aa945ec5fe8","seq_no":14}}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',2,'task.submitted','t_095cff23c1600eaa',NULL,1798203024663,99,0,'{"content":"Plan two tickets to Zürich.","images":[],"sender":null,"agent":"default","model":null}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',3,'task.started','t_095cff23c1600eaa',NULL,1798203024669,16,0,'{"generation":6}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',4,'message.started','t_095cff23c1600eaa',NULL,1798203024688,86,0,'{"message_id":"m_a803da5044a9cec1","model":"anthropic:claude-sonnet-5-6","read_seq":3}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',5,'message.delta','t_095cff23c1600eaa',NULL,1798203024688,69,0,'{"message_id":"m_a803da5044a9cec1","part":"text","text":"Noting it."}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',6,'message.completed','t_095cff23c1600eaa',NULL,1798203024688,530,0,'{"message_id":"m_a803da5044a9cec1","message":{"role":"assistant","parts":[{"type":"text","text":"Noting it."},{"type":"tool_call","id":"toolu_e714f037a8f286ad","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}},{"type":"tool_call","id":"toolu_57aebd9e19d5c92b","name":"double","arguments":{"x":21}}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"tool_use","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',7,'tool.started','t_095cff23c1600eaa',NULL,1798203024691,133,0,'{"call_id":"toolu_e714f037a8f286ad","name":"write_file","arguments":{"path":"notes/trip.txt","content":"Zürich, 14 o''clock 🚆\n"}}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',8,'tool.completed','t_095cff23c1600eaa',NULL,1798203024696,306,0,'{"call_id":"toolu_e714f037a8f286ad","name":"write_file","success":true,"message":"Wrote notes/trip.txt (25 bytes).","data":{"path":"notes/trip.txt","bytes":25,"diff":"--- /dev/null\n+++ b/notes/trip.txt\n@@ -0,0 +1 @@\n+Zürich, 14 o''clock 🚆\n"},"images":[],"version":null,"digest":null,"duration_ms":3}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',9,'tool.started','t_095cff23c1600eaa',NULL,1798203024704,73,0,'{"call_id":"toolu_57aebd9e19d5c92b","name":"double","arguments":{"x":21}}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',10,'tool.completed','t_095cff23c1600eaa',NULL,1798203025075,210,0,'{"call_id":"toolu_57aebd9e19d5c92b","name":"double","success":true,"message":"42","data":42,"images":[],"version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","duration_ms":377}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',11,'message.started','t_095cff23c1600eaa',NULL,1798203025081,87,0,'{"message_id":"m_35ffc140be17f283","model":"anthropic:claude-sonnet-5-6","read_seq":10}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',12,'message.delta','t_095cff23c1600eaa',NULL,1798203025081,78,0,'{"message_id":"m_35ffc140be17f283","part":"text","text":"It costs 42 francs."}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',13,'message.completed','t_095cff23c1600eaa',NULL,1798203025081,298,0,'{"message_id":"m_35ffc140be17f283","message":{"role":"assistant","parts":[{"type":"text","text":"It costs 42 francs."}],"issuer":"anthropic:claude-sonnet-5-6"},"stop":"end","usage":{"input_tokens":100,"output_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0004},"detail":null}');
INSERT INTO "events" VALUES('s_d5205d88cde36ca0',14,'task.completed','t_095cff23c1600eaa',NULL,1798203025084,155,0,'{"text":"It costs 42 francs.","usage":{"input_tokens":200,"output_tokens":40,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.0008},"output":null}');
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
INSERT INTO "memory_revisions" VALUES('','analyst','default','',1,'- Prefers the bus.','edited','analyst',0,1798203025094);
INSERT INTO "memory_revisions" VALUES('','analyst','default','',2,'- Prefers the train.','edited','analyst',1,1798203025098);
CREATE TABLE migrations (number BIGINT PRIMARY KEY, applied_ms BIGINT NOT NULL);
INSERT INTO "migrations" VALUES(1,1798203018927);
INSERT INTO "migrations" VALUES(2,1798203018931);
INSERT INTO "migrations" VALUES(3,1798203018936);
INSERT INTO "migrations" VALUES(4,1798203018938);
INSERT INTO "migrations" VALUES(5,1798203018938);
INSERT INTO "migrations" VALUES(6,1798203018944);
INSERT INTO "migrations" VALUES(7,1798203018945);
INSERT INTO "migrations" VALUES(9,1798203018946);
INSERT INTO "migrations" VALUES(10,1798203018951);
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
INSERT INTO "passages" VALUES('s_9cf99aa945ec5fe8',1,'trip to zürich');
INSERT INTO "passages" VALUES('s_9cf99aa945ec5fe8',2,'plan two tickets to zürich.');
INSERT INTO "passages" VALUES('s_9cf99aa945ec5fe8',14,'it costs 42 francs.');
INSERT INTO "passages" VALUES('s_d5205d88cde36ca0',1,'trip to zürich');
INSERT INTO "passages" VALUES('s_d5205d88cde36ca0',2,'plan two tickets to zürich.');
INSERT INTO "passages" VALUES('s_d5205d88cde36ca0',14,'it costs 42 francs.');
CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    
    result TEXT,
    
    stream TEXT REFERENCES streams (id) ON DELETE CASCADE
);
INSERT INTO "receipts" VALUES('2e0ec6fe00ae288a77f9990da7f07dd7a749fc9d7d86b71330b33f38d6e64b88','a72f09f8f4e7a75dc6dcae1e86bd1d6b5a267c440dc5c50770cbb448b3b93b23',1798203019150,'',NULL);
INSERT INTO "receipts" VALUES('f57a575044af74fe7c9ab66d4f3586b6c1774733646e6b60074e0569403ac423','bad9d959368a87964db4003652d220ff976b3b91249e94922f9587880d2845c3',1798203019158,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('dac2231f7c4a64aed7303fd091631a0d67ea3930de103d96ed2210b59805dc59','dab45522e013e4c26f50188c6dabe1e80a3f0e20c88ddfb15fcdbe28d9952123',1798203019982,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","verification_id":1,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:19.973Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('e38a2c5636d121c83c85f402a2ce07f445cb3d5b7e44915d52e095ddcb9859ed','4d83504123ef25bc66f8a327d11cf081502a04205a0efcf6d2f0ccecae454abf',1798203019987,'{"live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('d7fb045bdbf1527ff77b93b8f9e3372bd1fbb066fce988c16a81e0f485b615d9','0a3a7acc82d09b995518c6dd76f4dec5ea18a921f338821e0ad8c871b378c5fa',1798203020006,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('a40e258103f20c38669c7b0dda87a6908cd1ba119bac40350958389b76c7ab3c','4b411c1ea3033a7b4f1ab2532003d43548f0cad392df55e86b8081fed502d21d',1798203020957,'{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","verification_id":2,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","status":"passed","origin":"author","given":"add {\"amount\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","status":"passed","origin":"author","given":"add {\"amount\": 1}","expected":"1","actual":"1","detail":"","trials":null},{"case_id":"417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994","status":"passed","origin":"author","given":"add {\"amount\": 2}","expected":"2","actual":"2","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"A total that lasts for the session.","interface":{"add":{"description":"Add to the total, and return it.","parameters":{"type":"object","properties":{"amount":{"type":"integer"}},"required":["amount"]},"mutates":null},"state":{"description":"Show the state of: A total that lasts for the session.","parameters":{"type":"object","properties":{}},"mutates":false}}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:20.951Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('40741072c43673b61a0d7f75ac4a356e9dd08ba211d60cafa9de89372168faab','8e99140f7d604a5774037b4734d097ae3ff35f7208093ef1169afb31ed6df5a4',1798203020960,'{"live":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('ec02563a340329a46d12c4852648aaac042a03cc093c1ab4067d2517d8610e88','4017968077293bd546bf3ace1077dae97505020a0fddf1dade44850583092964',1798203020972,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('afa504d1a01a688a992df5094314b3a1823358ddcd8e9eb1e93bc0e5f12c7d0e','94bafdbcc29c68cf64b37da0d6b8892d8b3ef9388d64ddaa4418580f2c8d319b',1798203022863,'{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","verification_id":3,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"The reviewer must judge 3 tasks where some run failed, with it or without it. Better than what is live: it passed 9 of 9 runs against 0, and used 2,160 tokens against 1,080. The skill was loaded in 9.","total":3,"failures":0,"changed":3,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"changed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"changed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"changed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"The reviewer must judge 1 task where some run failed, with it or without it.","total":0,"failures":0,"changed":1,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Use when asked to shout.","interface":{}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:22.861Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('e83ae342e4522c1deee61487a186f086f13a6f033fc254f9d53e6abd49cfbec4','68ada2484c1da330865e1e35b17cf29f6f5a6464cbfe5b24efd9cd7ee4a5dd42',1798203022864,'{"live":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('c4fda060a240018837baa233e6206d82a8ee344cc7cfb6eb7017d331b1ad2026','19941d99b6fa1117c0f62b0ea3ba2d8b0930f74a261112d0864c78b193e6a57b',1798203022870,'{"added":1}',NULL);
INSERT INTO "receipts" VALUES('e8ac774eca5bb9306feaea48f6ecd35e177c8e012f0218615bf3dc7091417070','6282d0662f5c7be65c29ebe60879c7b9a2de3e7db2de44d054f755f1e41cde8e',1798203023168,'{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","verification_id":4,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed. No better than what is live: it passed 9 of 9 runs against 9, and used 1,080 tokens against 2,160.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"passed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"passed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"passed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Shouts a word.","interface":{"tools":[],"skills":null,"agents":null}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:23.165Z","live":null,"draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('97c1e9c901489a7dfb77d46e47112a1e0e51c8b6ee2459663194e71465d82af7','ab982464d2a25da1732d13fe38ec5727fe9fd2a044fc788ea25e685ba3b36766',1798203023169,'{"live":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('8549e04608b7d7d81a5c6c4cbc59ebb6bec31e21fc0eeaf1790ff9a99e5bc399','099fd0e9c885126e7861d84ca80993942bb8ebcc077ab50786e53be6758c7472',1798203023788,'{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","verification_id":5,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:23.786Z","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('4ea6ac28c335bdd17efa0bdbeefcbcdd8d25a5c1a0a3f79814a9080cea41c906','4343a554dfa54a4395d81773174323088ae09f1c3a22d4382afad470e3a667ed',1798203023789,'{"live":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","live_version":2}',NULL);
INSERT INTO "receipts" VALUES('34f23af50d43c0dfe22baa1b8c7d2b04f1859184bfaafa2167b180b0295b7cf7','11e8511c4f002eee3204c13a83e1e33cdb10234f0ff6b07ee58583011b234323',1798203023792,'{"live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","live_version":1}',NULL);
INSERT INTO "receipts" VALUES('952f2c6448664eee112c393c5e29b32a3f0a6749e69fce4de6d7819c8245525f','2a774bcbd4d52cb0891529bdae2616bfcc4cc17dd827e88b351015137caef13f',1798203024640,'{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","verification_id":6,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:24.638Z","live":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","draft":false,"approval_id":null,"notes":[]}',NULL);
INSERT INTO "receipts" VALUES('288d25becb111c1a319d88648e12c8a0eb23990ec82e9db3447f5560b564dac7','67f6032bc96764a9304733e134aa99cfb78b44fcb2828807d1c6c77b2425d70b',1798203024643,'{}',NULL);
INSERT INTO "receipts" VALUES('846034034ce1d76fc3ebaac7b8279f4ef7799c8d4d6ea17a5007eaa060c1a467','dbda94b4d19bf698b8c6d803cacf036d9b7c6ed8fe745ad33197e55999af5192',1798203024645,'{}',NULL);
INSERT INTO "receipts" VALUES('948ad9246d9a3561618298a744b371b2158b836cf643a22502e00123d793f5c4','06de0aff09321e535fe98683fa9fe0a9514532f036627c5fcae8e36652d7784a',1798203024647,'{}',NULL);
INSERT INTO "receipts" VALUES('383f0b967ac3a061f788f4c68669d00a9a95bcc815babfbccfdccbb2bdf8832f','b5761a4835ee8ce75039b33e14d0819115f42a2c71289318bc800aecdaa9ee48',1798203024648,'{}',NULL);
INSERT INTO "receipts" VALUES('31ccb0f38c982c3f1201cea434dd93f286e10cbf6608c40bccca97bf09d2e0a5','9ce8c09b39c523f7293c3b653df670ef9bb3734498b346c25efa6166d14fbc4e',1798203024659,'{"session_id":"s_9cf99aa945ec5fe8","name":"Trip to Zürich","owner":"analyst","source":"","workspace":"/var/lib/agentevolver/workspaces/s_9cf99aa945ec5fe8","owns_workspace":true,"mode":"auto","status":"idle","task_id":null,"last_seq":1,"usage":{"input_tokens":0,"output_tokens":0,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":null},"created_at":"2026-12-25T12:50:24.655Z","updated_at":"2026-12-25T12:50:24.655Z"}','s_9cf99aa945ec5fe8');
INSERT INTO "receipts" VALUES('e9ee5af1fe7e6681132790397f0a190a852766e31ac77f8aba9af47527937ecc','4ef0c38867a5141026c3432d8dbcb068a120826c8ce0f0223b10da2c14b37266',1798203024665,'{"task_id":"t_095cff23c1600eaa"}','s_9cf99aa945ec5fe8');
INSERT INTO "receipts" VALUES('7201163d5db30c20b94e780b493cf8d2d355244b6389eb64932d22bc08196a1e','0a8bbb3e5f48c9f9e12b78a0b6e352a261fa8cb8aef27aa32bc98b496d3b82b0',1798203025092,'{"scope":{"tenant":"","user":"analyst","agent":"default","source":""},"content":"- Prefers the bus.","revision":1,"can_undo":true}',NULL);
INSERT INTO "receipts" VALUES('0d169891762741a699a00da3c5967c1ed7fa59fb17a55d4c0e63ca918e7f21d9','68b0d3672f1c9f2bb88d4bb07258220f80d2fe7cf8c036fe3e7ff97c0eb15515',1798203025097,'{"scope":{"tenant":"","user":"analyst","agent":"default","source":""},"content":"- Prefers the train.","revision":2,"can_undo":true}',NULL);
INSERT INTO "receipts" VALUES('ddee7a5a13f70ec3138275a70a6c8e724029076a4c63100f4e10e1982321d195','b331439171a299ee7300c5fbfc8fd321df6e658577eeff2449b37071de50bd6e',1798203025107,'{"session_id":"s_d5205d88cde36ca0","name":"Trip to Zürich","owner":"analyst","source":"","workspace":"/var/lib/agentevolver/workspaces/s_d5205d88cde36ca0","owns_workspace":true,"mode":"auto","status":"idle","task_id":null,"last_seq":14,"usage":{"input_tokens":0,"output_tokens":0,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":null},"created_at":"2026-12-25T12:50:25.102Z","updated_at":"2026-12-25T12:50:25.102Z"}','s_d5205d88cde36ca0');
INSERT INTO "receipts" VALUES('fc3cb97863fcdaf14ac8d73e85e28a0b4bc588311e334f6f9789570e86339c5d','1eee44bfa512aae8b9fb084b1511f91a09f77e0b906996cf7bc681b8c588bbfd',1798203025111,'{"name":"RAIL_KEY","overridden":false}',NULL);
INSERT INTO "receipts" VALUES('2618fa2ee423307e9b4812c83279e0dbd2d2709bfdba45c5f0f9a96178625496','3454f3c970ea73e27e1d9502fe9797f34ca54964ea16df00e921b3eb04c38fb6',1798203025168,'{"version":2,"restart_required":[],"overridden":[]}',NULL);
INSERT INTO "receipts" VALUES('181e9b4a994e4c9b1ddbb80cb10adf24386e1619d9386e6b6f2893da7279704f','362b63d72c1ccdc2c5a576d66a2e1487c4b43153644d23221bdaeb23cc80a803',1798203025177,'{"version":3,"restart_required":[],"overridden":[]}',NULL);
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
INSERT INTO "recorded_calls" VALUES('24fdc5b32c3ae8479725dcf569476598437cd1a38d004d561fc53071acaa1559','s_9cf99aa945ec5fe8','tool/double','analyst','toolu_57aebd9e19d5c92b',1798203025073,1,0,'{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","recorded_call":"24fdc5b32c3ae8479725dcf569476598437cd1a38d004d561fc53071acaa1559","session_id":"s_9cf99aa945ec5fe8","call_id":"toolu_57aebd9e19d5c92b","outcome":"answered","arguments":{"x":21},"files":[],"result":"42","kept":false,"at":"2026-12-25T12:50:25.072Z"}','{"arguments": {"x": 21}, "files": {}, "answerer": "cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9", "outcome": "answered", "answer": "49461067795a7985fd1114806ff45c2891c65ed69b7877ae83d23bf575f5d45c"}');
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
INSERT INTO "sessions" VALUES('s_9cf99aa945ec5fe8','Trip to Zürich','analyst','user','','',NULL,0,1798203024655,1798203025085,200,40,0,0,0.0008);
INSERT INTO "sessions" VALUES('s_d5205d88cde36ca0','Trip to Zürich','analyst','user','','',NULL,0,1798203025102,1798203025102,0,0,0,0,NULL);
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
INSERT INTO "spending" VALUES(1798202700000,'operator',0,7200,1440,0,0,2.87999999999999922728e-02);
INSERT INTO "spending" VALUES(1798202700000,'analyst',1,200,40,0,0,0.0008);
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
INSERT INTO "streams" VALUES('s_9cf99aa945ec5fe8',14,1);
INSERT INTO "streams" VALUES('s_d5205d88cde36ca0',14,0);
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
INSERT INTO "tasks" VALUES('t_095cff23c1600eaa','s_9cf99aa945ec5fe8',2,'completed','Plan two tickets to Zürich.','default',NULL,1,6,0,3,0,1798203024663,1798203024669,1798203025084,200,40,0,0,0.0008,0,0);
CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    tenant TEXT NOT NULL,
    
    digest TEXT NOT NULL UNIQUE,
    created_ms BIGINT NOT NULL
);
INSERT INTO "tokens" VALUES('analyst','user','','7926a6352e64caa0cbe38575c24eec4b5c38b341eec6c78a5c0fb5b6227a2476',1798203019151);
CREATE TABLE verifications (
    id BIGINT PRIMARY KEY,
    digest TEXT NOT NULL REFERENCES versions (digest),
    contract TEXT,
    
    own_cases TEXT NOT NULL,
    statuses TEXT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "verifications" VALUES(1,'cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9','{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}}','["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"]','{"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172":"passed","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58":"passed","d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097":"passed","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45":"passed"}','{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","verification_id":1,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172","status":"passed","origin":"operator","given":"{\"x\": 3}","expected":"6","actual":"6","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:19.973Z"}');
INSERT INTO "verifications" VALUES(2,'235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae','{"description":"A total that lasts for the session.","interface":{"add":{"description":"Add to the total, and return it.","parameters":{"type":"object","properties":{"amount":{"type":"integer"}},"required":["amount"]},"mutates":null},"state":{"description":"Show the state of: A total that lasts for the session.","parameters":{"type":"object","properties":{}},"mutates":false}}}','["c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994"]','{"417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994":"passed","a2f38643abb142e97db7aecd6420fcbe6b1e8b536766739e4306fed7ecd4a4e3":"passed","a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e":"passed","c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812":"passed"}','{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","verification_id":2,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","status":"passed","origin":"author","given":"add {\"amount\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","status":"passed","origin":"author","given":"add {\"amount\": 1}","expected":"1","actual":"1","detail":"","trials":null},{"case_id":"417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994","status":"passed","origin":"author","given":"add {\"amount\": 2}","expected":"2","actual":"2","detail":"","trials":null}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"a2f38643abb142e97db7aecd6420fcbe6b1e8b536766739e4306fed7ecd4a4e3","status":"passed","origin":"operator","given":"add {\"amount\": 3}","expected":"3","actual":"3","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"A total that lasts for the session.","interface":{"add":{"description":"Add to the total, and return it.","parameters":{"type":"object","properties":{"amount":{"type":"integer"}},"required":["amount"]},"mutates":null},"state":{"description":"Show the state of: A total that lasts for the session.","parameters":{"type":"object","properties":{}},"mutates":false}}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:20.951Z"}');
INSERT INTO "verifications" VALUES(3,'d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027','{"description":"Use when asked to shout.","interface":{}}','["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"]','{"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99":"changed","5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863":"changed","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617":"changed","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5":"changed"}','{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","verification_id":3,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"The reviewer must judge 3 tasks where some run failed, with it or without it. Better than what is live: it passed 9 of 9 runs against 0, and used 2,160 tokens against 1,080. The skill was loaded in 9.","total":3,"failures":0,"changed":3,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"changed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"changed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"changed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"The reviewer must judge 1 task where some run failed, with it or without it.","total":1,"failures":0,"changed":1,"cases":[{"case_id":"5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863","status":"changed","origin":"operator","given":"\"Shout four\"","expected":"{\"expect\": \"FOUR\"}","actual":"Better than what is live: it passed 3 of 3 runs against 0, and used 720 tokens against 360. The skill was loaded in 3.","detail":"","trials":{"runs":3,"passes":3,"live_passes":0,"tokens":720,"live_tokens":360,"loads":3}}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Use when asked to shout.","interface":{}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:22.861Z"}');
INSERT INTO "verifications" VALUES(4,'441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab','{"description":"Shouts a word.","interface":{"tools":[],"skills":null,"agents":null}}','["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"]','{"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99":"passed","5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863":"passed","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617":"passed","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5":"passed"}','{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","verification_id":4,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed. No better than what is live: it passed 9 of 9 runs against 9, and used 1,080 tokens against 2,160.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","status":"passed","origin":"author","given":"\"Shout one\"","expected":"{\"expect\": \"ONE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","status":"passed","origin":"author","given":"\"Shout two\"","expected":"{\"expect\": \"TWO\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}},{"case_id":"d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5","status":"passed","origin":"author","given":"\"Shout three\"","expected":"{\"expect\": \"THREE\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}}]},{"name":"inherited_cases","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"5d93267cb94204f840d75d8a5b778edd5c69fa7f9465709f8332061973459863","status":"passed","origin":"operator","given":"\"Shout four\"","expected":"{\"expect\": \"FOUR\"}","actual":"No better than what is live: it passed 3 of 3 runs against 3, and used 360 tokens against 720.","detail":"","trials":{"runs":3,"passes":3,"live_passes":3,"tokens":360,"live_tokens":720,"loads":null}}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":null,"contract":{"description":"Shouts a word.","interface":{"tools":[],"skills":null,"agents":null}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:23.165Z"}');
INSERT INTO "verifications" VALUES(5,'a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66','{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}}','["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"]','{"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172":"passed","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58":"passed","d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097":"passed","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45":"passed"}','{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","verification_id":5,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172","status":"passed","origin":"operator","given":"{\"x\": 3}","expected":"6","actual":"6","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:23.786Z"}');
INSERT INTO "verifications" VALUES(6,'b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9','{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}}','["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"]','{"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172":"passed","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58":"passed","d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097":"passed","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45":"passed"}','{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","verification_id":6,"verdict":"passed","checks":[{"name":"contract","status":"passed","detail":"It loads as what it claims.","total":0,"failures":0,"changed":0,"cases":[]},{"name":"own_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"inherited_cases","status":"passed","detail":"3 cases passed.","total":3,"failures":0,"changed":0,"cases":[{"case_id":"d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","status":"passed","origin":"author","given":"{\"x\": 0}","expected":"0","actual":"0","detail":"","trials":null},{"case_id":"6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","status":"passed","origin":"author","given":"{\"x\": 1}","expected":"2","actual":"2","detail":"","trials":null},{"case_id":"f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45","status":"passed","origin":"author","given":"{\"x\": 2}","expected":"4","actual":"4","detail":"","trials":null}]},{"name":"held_out_cases","status":"passed","detail":"No held-out case failed.","total":1,"failures":0,"changed":0,"cases":[{"case_id":"1a6cd33317efab22e7531e4c7d9cfda6724993360f07e9b04aa67fd827f7f172","status":"passed","origin":"operator","given":"{\"x\": 3}","expected":"6","actual":"6","detail":"","trials":null}]},{"name":"replay","status":"skipped","detail":"There is nothing to run.","total":0,"failures":0,"changed":0,"cases":[]}],"base":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","contract":{"description":"Multiply a whole number by two.","interface":{"type":"object","properties":{"x":{"type":"integer"}},"required":["x"]}},"sandbox":"bubblewrap","packages":[],"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","retire":[],"similar":[],"created_at":"2026-12-25T12:50:24.638Z"}');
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
INSERT INTO "versions" VALUES('cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9','tool/double',1,'3e3added5184c7fdff0d58902e38eefddae9600fe1334253a5e3f30a4b56b096','{"kind":"tool","name":"double","version":1,"digest":"cf342faf92f111924a9a1e64603b746ae3c6de4546388451543f1d4884b729d9","description":"Multiply a whole number by two.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T12:50:19.163Z"}','{"tool.py":"def double(x: int):\n    \"\"\"Multiply a whole number by two.\"\"\"\n    return x * 2\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"],"retire":[]}',NULL,1,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae','environment/counter',1,'38d8755756cd9edb23a724c4754e27b2ac52e9778b3a1b721d01da804def0d9e','{"kind":"environment","name":"counter","version":1,"digest":"235e46dbf0e8c6397780ec95d5a1ccef55fdb168c30d1d5c923ae09049c73cae","description":"A total that lasts for the session.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T12:50:20.012Z"}','{"environment.py":"from agentevolver import Environment, action\n\n\nclass Counter(Environment):\n    name: str = \"counter\"\n    description: str = \"A total that lasts for the session.\"\n    total: int = 0\n\n    @action\n    def add(self, amount: int) -> int:\n        \"\"\"Add to the total, and return it.\"\"\"\n        self.total += amount\n        return self.total\n\n    def get_state(self) -> dict:\n        return {\"total\": self.total}\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["c7b6490827659c526a055234567f026815b61d53e0146ae46ea56e0b72b6b812","a755a34384134db93877213fa2cf160a6909b78f5a0ed6dc3eb9b9568c1c352e","417a1027d3f872b207ff3965e9b4b967df441ae80a715bb3c2e995547af44994"],"retire":[]}',NULL,2,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027','skill/shouting',1,'cac921e6eb73c5a03f258b9a5a87575851a541c6cc4ee13424c9905ebfb24a3e','{"kind":"skill","name":"shouting","version":1,"digest":"d2a084242348343a6a4ca64d7825a01bf3a867d7e41e09093c1c495fe1811027","description":"Use when asked to shout.","mutates":null,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T12:50:21.013Z"}','{"SKILL.md":"---\nname: shouting\ndescription: Use when asked to shout.\n---\n\nAnswer in capitals.\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"],"retire":[]}',NULL,3,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab','agent/crier',1,'cac921e6eb73c5a03f258b9a5a87575851a541c6cc4ee13424c9905ebfb24a3e','{"kind":"agent","name":"crier","version":1,"digest":"441f0c7ebb6dee502d2426ef51931ce0c7831d8494df5db2c15523b753e959ab","description":"Shouts a word.","mutates":null,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T12:50:22.877Z"}','{"agent.yaml":"name: crier\ndescription: Shouts a word.\nprompt: Answer in capitals.\ntools: []\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["2f97c9950cc22844fb63c558d050d266babe95362210bf05ef0376f0dd5c6e99","b75355199ffdc43dc14b10916581067f63422228dcfd27efefa3c1739cf2a617","d57c54ef680529244ee41f7fb236ce329155177c80d220eab531ff2b8f6a57b5"],"retire":[]}',NULL,4,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66','tool/double',2,'fbbb8df319ecf617336d672eeede8c96069ce112eaf28c9254e89efd9d5b869c','{"kind":"tool","name":"double","version":2,"digest":"a28f8b5c15835fb56a16ff28e18a21124d561ebc35a1a438d87e5ee8efac5b66","description":"Multiply a whole number by two.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T12:50:23.173Z"}','{"tool.py":"def double(x: int):\n    \"\"\"Multiply a whole number by two.\"\"\"\n    return x + x\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"],"retire":[]}',NULL,5,'passed',NULL,NULL,0,0,NULL);
INSERT INTO "versions" VALUES('b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9','tool/double',3,'5dce092ca6efc2c0a35dd25f3b1c3461f7864aa4f5b3cafcbfb1a27f6c45168a','{"kind":"tool","name":"double","version":3,"digest":"b494b981a63fa83de6d6ac13aab3a7a5d73ac37e3c59af1bbd0a378dad6e77d9","description":"Multiply a whole number by two.","mutates":false,"grants":{"network":false,"secrets":[],"packages":[]},"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"created_at":"2026-12-25T12:50:23.797Z"}','{"tool.py":"def double(x: int):\n    \"\"\"Multiply a whole number by two.\"\"\"\n    return 2 * x\n"}','{"author":{"name":"operator","kind":"operator","session_id":null,"task_id":null,"call_id":null},"reason":"","cases":["d30ebc49d0e166f4594b084ee8d7cd7a9834dd63e0464d392337876cdcf54097","6ea33008cf5bbcf82b4ca95e8198cc17ee0474e7fde92a76684141acd489fe58","f8c0114ae6f4645069cb200d2867f1151b23143f2470a2b6a14b686fca717d45"],"retire":[]}',NULL,6,'passed','promotion',NULL,0,0,NULL);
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
CREATE INDEX channel_chats_by_session ON channel_chats (session_id);
CREATE INDEX channel_messages_by_sender ON channel_messages (channel, sender, created_ms);
CREATE INDEX channel_messages_by_age ON channel_messages (created_ms);
CREATE INDEX channel_replies_by_chat ON channel_replies (channel, chat);
COMMIT;
