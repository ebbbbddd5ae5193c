"""Turning a stored version back into plain files."""

from agentevolver.capability import TooLarge
from agentevolver.store import Transaction

from . import casebook
from .canonical import PAGE_BYTES, canonical
from .folder import Details, laid_out
from .ledger import version_row
from .server import Extensions
from .types import Grants, Json, Proposal, Submission, Version


async def export(extensions: Extensions, version: Version, *, held_out: bool) -> dict[str, str]:
    """Return a version's folder, with its own and inherited cases. Recorded calls are never in it."""
    key = version.key

    def read(tx: Transaction) -> tuple[list[Json], list[Json]]:
        own = Submission.model_validate_json(version_row(tx, key, version.digest)["submission"]).cases
        gone = casebook.retired(tx, key)
        open_ids = [each for each in dict.fromkeys((*own, *casebook.inherited(tx, key))) if each not in gone]
        # The examiner's cases would come back as an operator's, which nobody has agreed to.
        secret = casebook.held_out(tx, key, None) if held_out else {}
        secret_ids = [each for each, origin in secret.items() if origin == "operator"]
        cases, secrets = ([casebook.load(tx, each).body for each in ids] for ids in (open_ids, secret_ids))
        return cases, secrets

    # Only what the files do not say, or a later edit of a docstring would be overruled by this copy of it.
    implied = extensions.families[key.kind].read(Proposal(key, version.files, []))
    details = Details(
        name=key.name,
        description=None if implied.description == version.description else version.description,
        mutates=None if implied.mutates == version.mutates else version.mutates,
        grants=Grants() if Grants() | implied.grants == version.grants else version.grants,
    )
    files = laid_out(version.files, details, *await extensions.ledger.store.read(read))
    if len(canonical(files).encode()) > PAGE_BYTES:
        raise TooLarge(f"With its cases it is over {PAGE_BYTES:,} bytes, which is more than can be sent.")
    return files
