"""The built-in providers."""

from .official import Anthropic, OpenAI, OpenAIChat
from .ollama import Ollama
from .presets import DeepSeek, Gemini, HuggingFace, LlamaCpp, Nvidia, OpenRouter, SiliconFlow, Zhipu

__all__ = [
    "Anthropic",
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
    "Zhipu",
]
