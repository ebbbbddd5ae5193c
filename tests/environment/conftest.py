from tests.default_tools.conftest import open_session, session, workspace

__all__ = ["open_session", "session", "workspace"]
