"""OLD: forwards until their users have switched."""

from memwarden.call import Call
from memwarden.tasks.task import Authority as Authority
from memwarden.tasks.task import Board


def read_board(call: Call) -> Board:  # OLD
    return call.tasks.read()


def remember_tasks(call: Call) -> None:  # OLD
    call.tasks.remember()
