"""Claude on Google Cloud's Vertex AI."""

import asyncio
import os
import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any, ClassVar

from pydantic_core import from_json

from ..client import SdkClient
from ..cloud import MACHINE_ADVICE, CloudClient, CloudProvider
from ..types import Endpoint, Json, ModelError

_ADDRESS = re.compile(
    r"https://(?:([a-z0-9-]+)-aiplatform|aiplatform\.(us|eu)\.rep|aiplatform)\.googleapis\.com/v1/?"
)
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class _VertexClient(CloudClient):
    extra = "vertex"
    _credentials: Any = None
    _project: str | None = None

    def _connect(self, sdk: ModuleType, options: Json) -> Any:
        del options["api_key"]
        options["default_headers"]["Authorization"] = sdk.Omit()
        return sdk.AsyncAnthropicVertex(**options, region=_region(self._endpoint), open_telemetry=False)

    def _payload(self, body: bytes) -> Json:
        return {"body": from_json(body)}  # The SDK moves the model's name from it into the address.

    async def _sign_in(self) -> None:
        if self._credentials is None or not self._credentials.valid:
            await asyncio.to_thread(self._renew)
        named = self._endpoint.variables
        project = named.get("ANTHROPIC_VERTEX_PROJECT_ID") or named.get("GOOGLE_CLOUD_PROJECT")
        self._client.project_id = project or self._project or self._credentials.quota_project_id
        self._client.access_token = self._credentials.token
        if not self._client.project_id:
            raise ModelError("vertex needs a project. Set ANTHROPIC_VERTEX_PROJECT_ID.", "unconfigured")

    def _renew(self) -> None:
        import google.auth
        from google.auth import exceptions
        from google.auth.transport.requests import Request

        try:
            if self._credentials is None:
                self._credentials, self._project = google.auth.default(scopes=_SCOPES)
            self._credentials.refresh(Request())
        except exceptions.GoogleAuthError as error:
            self._credentials = None  # The person may sign in again.
            passing = isinstance(error, exceptions.TransportError) or error.retryable
            problem = f"Signing in to Google Cloud failed: {error.args[0]}"
            raise ModelError(problem, "transient" if passing else "auth") from None


class Vertex(CloudProvider):
    name: str = "vertex"
    description: str = "Claude on Google's Vertex AI, with your Google Cloud sign-in."
    base_url_variable: str | None = "ANTHROPIC_VERTEX_BASE_URL"
    default_model: str | None = "claude-sonnet-5-6"
    priced_as: str | None = "google"
    variables: tuple[str, ...] = ("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")

    sdk_client: ClassVar[type[SdkClient]] = _VertexClient
    own_addresses: ClassVar[re.Pattern[str]] = _ADDRESS

    def own_address(self, variables: Mapping[str, str]) -> str:
        match variables.get("CLOUD_ML_REGION", "global"):
            case "global":
                return "https://aiplatform.googleapis.com/v1"
            case "us" | "eu" as area:
                return f"https://aiplatform.{area}.rep.googleapis.com/v1"
            case region:
                return f"https://{region}-aiplatform.googleapis.com/v1"

    def check_endpoint(self, endpoint: Endpoint) -> None:
        # Without a file, Google's library would go on to ask the metadata service.
        if not (endpoint.machine_credentials or os.path.isfile(_credentials_file())):
            raise ModelError(
                "No Google Cloud credentials were found. Run `gcloud auth application-default login`, or "
                f"name a key file in GOOGLE_APPLICATION_CREDENTIALS in the environment. {MACHINE_ADVICE}",
                "unconfigured",
            )
        super().check_endpoint(endpoint)


def _credentials_file() -> str:
    folder = os.environ.get("CLOUDSDK_CONFIG", os.path.expanduser("~/.config/gcloud"))
    named = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
    return named or os.path.join(folder, "application_default_credentials.json")


def _region(endpoint: Endpoint) -> str:
    if address := _ADDRESS.fullmatch(endpoint.base_url):
        return address[1] or address[2] or "global"
    return endpoint.variables.get("CLOUD_ML_REGION", "global")
