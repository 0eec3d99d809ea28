"""`uninstall`: the gate's decision and the ledger's record. The caller edits the files."""

from memwarden.call import Apply, Call
from memwarden.tools.contract import OPERATOR, Label
from memwarden.tools.declaration import Arguments, Tool
from memwarden.tools.registry import answer, handles


class UninstallArguments(Arguments):
    files: list[Label]


@handles(Tool("uninstall", UninstallArguments, OPERATOR, effect="destroys"))
def uninstall(call: Call, args: UninstallArguments) -> Apply:
    return answer({})
