"""The operator's choices for the shell, which the Python session shares."""

from pathlib import Path

from pydantic import Field, field_validator

from agentevolver.config import Section

from .types import MIB, Policy, ResourceLimits


class ShellSettings(Section):
    table = "shell"

    timeout_s: float = Field(300, gt=0, description="How long a command may run unless it asks for longer.")
    max_timeout_s: float = Field(
        6 * 3600, gt=0, description="The longest it may ask for, and a job's default."
    )
    output_bytes: int = Field(100_000, ge=1000, description="How much of the output the model is shown.")
    max_output_mb: int = Field(64, gt=0, description="A command that prints more is stopped.")
    memory_mb: int = Field(4096, ge=64, description="For a command and all that it starts.")
    file_mb: int = Field(4096, gt=0, description="The largest file that a command may write.")
    processes: int = Field(256, gt=0, description="How many processes a command may have at once.")
    readable: tuple[str, ...] = Field((), description="More paths that commands may read, such as ~/data.")
    writable: tuple[str, ...] = Field((), description="More paths that they may write, such as /dev/shm.")
    outer_repository: bool = Field(
        True, description="Whether git reaches a repository outside the workspace."
    )

    @field_validator("readable", "writable")
    @classmethod
    def _are_absolute(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        for path in paths:
            if not path.startswith(("/", "~/")):
                raise ValueError(f"{path!r} must begin with / or ~/")
        return paths

    def policy(self, workspace: Path, *, network: bool = False) -> Policy:
        limits = ResourceLimits(
            memory_bytes=self.memory_mb * MIB,
            file_bytes=self.file_mb * MIB,
            processes=self.processes,
            output_bytes=self.max_output_mb * MIB,
            kept_bytes=self.output_bytes,
        )
        return Policy(
            workspace,
            writable=True,
            network=network,
            readable=tuple(Path(each).expanduser() for each in self.readable),
            shared=tuple(Path(each).expanduser() for each in self.writable),
            limits=limits,
            development=True,
            outer_repository=self.outer_repository,
        )
