"""The built-in providers."""

from .bedrock import Bedrock
from .gemini import Gemini
from .official import Anthropic, OpenAI, OpenAIChat
from .ollama import Ollama
from .presets import DeepSeek, HuggingFace, LlamaCpp, Nvidia, OpenRouter, SiliconFlow, Zhipu
from .vertex import Vertex

__all__ = [
    "Anthropic",
    "Bedrock",
    "DeepSeek",
    "Gemini",
    "HuggingFace",
    "LlamaCpp",
    "Nvidia",
    "Ollama",
    "OpenAI",
    "OpenAIChat",
    "OpenRouter",
    "SiliconFlow",
    "Vertex",
    "Zhipu",
]
