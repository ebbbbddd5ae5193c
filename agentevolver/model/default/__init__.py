"""The built-in providers."""

from .official import Anthropic, OpenAI, OpenAIChat
from .presets import DeepSeek, Gemini, HuggingFace, LlamaCpp, Nvidia, Ollama, OpenRouter, SiliconFlow, Zhipu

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
