"""Services that speak Chat Completions. Each is only data."""

from pydantic import Field

from ..provider import Provider
from ..types import Json


class OpenRouter(Provider):
    name: str = "openrouter"
    description: str = "Many vendors' models behind one key."
    base_url: str = "https://openrouter.ai/api/v1"
    base_url_variable: str | None = "OPENROUTER_BASE_URL"
    key_variable: str | None = "OPENROUTER_API_KEY"
    priced_as: str | None = "openrouter"
    # Claude caches only when it is asked to. A name that begins with ~ is an alias for the latest model.
    request_fields: dict[str, Json] = Field(
        default={"*anthropic/*": {"cache_control": {"type": "ephemeral"}}}
    )


class LlamaCpp(Provider):
    name: str = "llamacpp"
    description: str = "The model that llama.cpp serves on this machine."
    base_url: str = "http://127.0.0.1:8080/v1"
    base_url_variable: str | None = "LLAMACPP_BASE_URL"
    key_variable: str | None = "LLAMACPP_API_KEY"
    key_required: bool = False


class HuggingFace(Provider):
    name: str = "huggingface"
    description: str = "Hugging Face Inference Providers."
    base_url: str = "https://router.huggingface.co/v1"
    base_url_variable: str | None = "HUGGINGFACE_BASE_URL"
    key_variable: str | None = "HF_TOKEN"


class Nvidia(Provider):
    name: str = "nvidia"
    description: str = "NVIDIA NIM."
    base_url: str = "https://integrate.api.nvidia.com/v1"
    base_url_variable: str | None = "NVIDIA_BASE_URL"
    key_variable: str | None = "NVIDIA_API_KEY"


class DeepSeek(Provider):
    name: str = "deepseek"
    description: str = "DeepSeek."
    base_url: str = "https://api.deepseek.com/v1"
    base_url_variable: str | None = "DEEPSEEK_BASE_URL"
    key_variable: str | None = "DEEPSEEK_API_KEY"
    priced_as: str | None = "deepseek"
    # While thinking, it refuses a reply without this field, also another model's, and may refuse it empty.
    assistant_fields: Json | None = Field(default={"reasoning_content": " "})


class SiliconFlow(Provider):
    name: str = "siliconflow"
    description: str = "SiliconFlow."
    base_url: str = "https://api.siliconflow.cn/v1"
    base_url_variable: str | None = "SILICONFLOW_BASE_URL"
    key_variable: str | None = "SILICONFLOW_API_KEY"


class Zhipu(Provider):
    name: str = "zhipu"
    description: str = "Zhipu's GLM models."
    base_url: str = "https://open.bigmodel.cn/api/paas/v4"
    base_url_variable: str | None = "ZHIPU_BASE_URL"
    key_variable: str | None = "ZHIPU_API_KEY"
    priced_as: str | None = "zhipuai"
