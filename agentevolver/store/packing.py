"""How SQLite keeps a `PACKED TEXT` column: as zlib streams that share one preset dictionary.

Most events are a few hundred bytes of the same field names, which zlib cannot shorten by themselves.
"""

import zlib

# Stored rows need these very bytes. A better dictionary goes beside it: each stream names its own.
DICTIONARY = (
    b'{"approval_id":"","kind":"tool","verdict":"passed","reason":"","error":"","summary":"","branch":"'
    b'","workspace":"/","owner":"operator","forked_from":null}{"generation":'
    b'{"content":"","images":[],"sender":null,"agent":"default","model":null},"output":null}'
    b'{"type":"thinking","text":"","issued":{"signature":"'
    b'","model":"openai:gpt-","model":"anthropic:claude-","read_seq":'
    b'","name":"read_file","arguments":{"path":"","name":"shell","arguments":{"command":"'
    b'{"call_id":"call_{"call_id":"toolu_","success":false,"message":"'
    b'","success":true,"message":"","data":null,"images":[],"version":null,"digest":null,"duration_ms":'
    b'","message":{"role":"assistant","parts":[{"type":"text","text":""},{"type":"tool_call","id":"toolu_'
    b'"}}],"issuer":"anthropic:claude-"},"stop":"end","stop":"tool_use","usage":{"input_tokens":'
    b',"output_tokens":,"cache_read_tokens":0,"cache_write_tokens":0,"cost_usd":0.00},"detail":null}'
    b'{"message_id":"m_","part":"text","text":"'
)
_SHORT_BYTES = 1000


def pack(text: str) -> bytes:
    data = text.encode()
    # For a short text, clearing zlib's usual 256 kB of tables would be most of the work.
    window_bits, memory_level = (11, 3) if len(data) <= _SHORT_BYTES else (15, 8)
    packer = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=window_bits, memLevel=memory_level, zdict=DICTIONARY)
    return packer.compress(data) + packer.flush()


def unpack(data: bytes) -> str:
    """Return the text, or raise `zlib.error` if the data is cut short or fails its checksum."""
    unpacker = zlib.decompressobj(zdict=DICTIONARY)
    text = unpacker.decompress(data)
    if not unpacker.eof:
        raise zlib.error("the stream is cut short")
    return text.decode()
