"""What each server is forked with. Importing it anew would take most of a run, and no kill depends on it."""

import gc
import importlib
import pkgutil

from pydantic import BaseModel

import agentevolver
from agentevolver.runtime import load_modules

_NOT_SERVING = {
    "__main__",
    "sandboxed",
    "supervisor",
    "cluster",
    "postgres",
    "default",
    "mcp_server",
    "connector",
}


def _build(model: type[BaseModel]) -> None:
    for each in model.__subclasses__():
        if each.__module__.startswith("agentevolver."):
            each.model_rebuild(raise_errors=False)
        _build(each)


for module in pkgutil.walk_packages(agentevolver.__path__, "agentevolver."):
    if _NOT_SERVING.isdisjoint(module.name.split(".")):
        importlib.import_module(module.name)
for name in ("openai.resources.chat", "genai_prices.data", "anyio._backends._asyncio", "watchfiles"):
    importlib.import_module(name)
load_modules()
_build(BaseModel)
gc.freeze()
