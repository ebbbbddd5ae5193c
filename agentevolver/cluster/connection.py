"""Reaching Temporal, with the variables that its own tools use for the namespace and TLS."""

import asyncio
from datetime import timedelta

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError

from agentevolver.capability import Unavailable
from agentevolver.config import Config

CONNECT_S = 20
REQUEST_TIMEOUT = timedelta(seconds=5)
_VARIABLES = (
    "TEMPORAL_NAMESPACE",
    "TEMPORAL_TLS",
    "TEMPORAL_TLS_SERVER_CA_CERT_PATH",
    "TEMPORAL_TLS_SERVER_NAME",
    "TEMPORAL_TLS_CLIENT_CERT_PATH",
    "TEMPORAL_TLS_CLIENT_KEY_PATH",
)
_MAX_REASON_CHARS = 300


async def connect(config: Config) -> Client:
    """Return a client whose namespace is known to exist."""
    address = config.settings.temporal_address
    variables = {name: config.variable(name) for name in _VARIABLES}
    variables |= {"TEMPORAL_ADDRESS": address, "TEMPORAL_API_KEY": config.secrets.get("TEMPORAL_API_KEY")}
    try:
        options = ClientConfig.load_client_connect_config(
            disable_file=True, override_env_vars={name: value for name, value in variables.items() if value}
        )
        async with asyncio.timeout(CONNECT_S):
            client = await Client.connect(**options)
            await client.workflow_service.describe_namespace(
                DescribeNamespaceRequest(namespace=client.namespace)
            )
    except (RPCError, RuntimeError, ValueError, OSError) as error:
        raise Unavailable(f"Temporal at {address} cannot be used: {reason_of(error)}.") from None
    return client


async def count_pollers(client: Client, queue: str) -> int:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    )
    try:
        answer = await client.workflow_service.describe_task_queue(request, timeout=REQUEST_TIMEOUT)
    except RPCError as error:
        raise Unavailable(f"Temporal cannot list its workers: {reason_of(error)}.") from None
    return len(answer.pollers)


def reason_of(error: BaseException) -> str:
    if "ConnectionRefused" in str(error):  # The SDK gives a dump of its nested errors.
        return "the connection was refused"
    return " ".join(str(error).split())[:_MAX_REASON_CHARS].rstrip(".") or "it did not answer"
