"""The store on PostgreSQL. It needs the extra `cluster`, so `server.py` imports it on first use."""
