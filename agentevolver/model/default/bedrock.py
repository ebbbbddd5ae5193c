"""Claude on Amazon Bedrock, at the endpoint that speaks Messages (bedrock-mantle)."""

import asyncio
import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any, ClassVar

from ..client import SdkClient
from ..cloud import MACHINE_ADVICE, CloudClient, CloudProvider
from ..types import Endpoint, Json, ModelError

_ADDRESS = re.compile(r"https://bedrock-mantle\.([a-z0-9-]+)\.api\.aws/anthropic/?")


class _BedrockClient(CloudClient):
    extra = "bedrock"
    _credentials: Any = None

    def _connect(self, sdk: ModuleType, options: Json) -> Any:
        if not self._endpoint.key:
            # Keys that are given, even empty ones, keep it from taking a token from the environment.
            options |= {"api_key": None, "aws_access_key": "", "aws_secret_key": ""}
            options["default_headers"]["Authorization"] = sdk.Omit()
        return sdk.AsyncAnthropicBedrockMantle(
            **options, aws_region=_region(self._endpoint), open_telemetry=False
        )

    async def _sign_in(self) -> None:
        if not self._endpoint.key:
            keys, client = await asyncio.to_thread(self._current_keys), self._client
            client.aws_access_key, client.aws_secret_key = keys.access_key, keys.secret_key
            client.aws_session_token = keys.token

    def _current_keys(self) -> Any:
        import boto3  # noqa: F401  The SDK signs with it, and its absence should be told here.
        from botocore import exceptions, session

        try:
            if self._credentials is None:
                aws = session.Session()
                if not self._endpoint.machine_credentials:
                    for source in ("container-role", "iam-role"):
                        aws.get_component("credential_provider").remove(source)
                self._credentials = aws.get_credentials()
            if self._credentials is not None:
                return self._credentials.get_frozen_credentials()
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            raise ModelError(f"AWS could not be reached to sign in: {error}", "transient") from None
        except (exceptions.BotoCoreError, exceptions.ClientError, RuntimeError, OSError) as error:
            raise ModelError(f"Signing in to AWS failed: {error}", "auth") from None
        raise ModelError(
            "No AWS credentials were found. Give a Bedrock API key, or sign in with the AWS CLI. "
            + MACHINE_ADVICE,
            "unconfigured",
        )


class Bedrock(CloudProvider):
    name: str = "bedrock"
    description: str = "Claude on Amazon Bedrock, with an API key or your AWS sign-in."
    base_url_variable: str | None = "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"
    key_variable: str | None = "AWS_BEARER_TOKEN_BEDROCK"
    default_model: str | None = "anthropic.claude-sonnet-5-6"
    priced_as: str | None = "aws"
    variables: tuple[str, ...] = ("AWS_REGION", "AWS_DEFAULT_REGION")

    sdk_client: ClassVar[type[SdkClient]] = _BedrockClient
    own_addresses: ClassVar[re.Pattern[str]] = _ADDRESS

    def own_address(self, variables: Mapping[str, str]) -> str:
        region = _named_region(variables)
        return f"https://bedrock-mantle.{region}.api.aws/anthropic" if region else ""

    def check_endpoint(self, endpoint: Endpoint) -> None:
        # No region is assumed, since it decides where the conversation is sent.
        if not endpoint.base_url or not (endpoint.key or _region(endpoint)):
            raise ModelError(
                "bedrock needs a region. Set AWS_REGION, or give an address such as "
                "https://bedrock-mantle.us-east-1.api.aws/anthropic.",
                "unconfigured",
            )
        super().check_endpoint(endpoint)


def _region(endpoint: Endpoint) -> str | None:
    address = _ADDRESS.fullmatch(endpoint.base_url)
    return address[1] if address else _named_region(endpoint.variables)


def _named_region(variables: Mapping[str, str]) -> str | None:
    return variables.get("AWS_REGION") or variables.get("AWS_DEFAULT_REGION")
