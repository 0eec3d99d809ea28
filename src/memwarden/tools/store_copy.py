"""`store_copy`: the last entry that a SQLite store shares with its copy."""

from memwarden.call import Apply, Call
from memwarden.tools.contract import OPERATOR
from memwarden.tools.declaration import Arguments, Text, Tool
from memwarden.tools.registry import answer, handles

STORE_COPY = "store_copy"


class CopyArguments(Arguments):
    to: Text | None = None


@handles(Tool(STORE_COPY, CopyArguments, OPERATOR))
def store_copy(call: Call, args: CopyArguments) -> Apply:
    """Records that the operator is about to copy the store."""
    return answer({"to": args.to})
