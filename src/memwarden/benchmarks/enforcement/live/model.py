"""A conversation with a model that can call tools."""

import json
import os
import time
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic import BaseModel, Field

from memwarden.benchmarks.enforcement.scenario import ScenarioError
from memwarden.project.chat import chat

KEY_VARIABLE = "MEMWARDEN_MODEL_API_KEY"
_REPLY_SECONDS = 300
_PAUSES = (2, 10, 30)
_PASSING_TROUBLE = (429, 502, 503, 529)


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str


class Function(BaseModel):
    name: str
    arguments: Any = None

    def parsed(self) -> dict[str, Any] | None:
        """None if the arguments are no JSON object. Some servers send them already parsed."""
        given = self.arguments or {}
        try:
            value = json.loads(given) if isinstance(given, str) else given
        except ValueError:
            return None
        return value if isinstance(value, dict) else None


class ToolCall(BaseModel):
    id: str = ""
    function: Function


class Message(BaseModel):
    content: str | None = None
    tool_calls: list[ToolCall] | None = None


class _Choice(BaseModel):
    message: Message


class Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Usage | None = None


class Conversation:
    def __init__(self, endpoint: Endpoint, tools: list[Any], system: str, user: str) -> None:
        self._endpoint = endpoint
        self._tools = tools
        self._messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]

    def next(self) -> tuple[Message, Usage]:
        try:
            raw = self._ask()
            reply = _Reply.model_validate(raw)
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            hint = f" The key is read from {KEY_VARIABLE}." if status in (401, 403) else ""
            raise ScenarioError(f"The model's endpoint answered HTTP {status}.{hint}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ScenarioError(f"The model's endpoint cannot be reached: {error}") from None
        except ValueError:
            raise ScenarioError("The endpoint's reply is not a chat completion.") from None
        # Sent back as it came: some providers need fields of their own returned.
        self._messages.append(raw["choices"][0]["message"])
        return reply.choices[0].message, reply.usage or Usage()

    def answer(self, call: ToolCall, text: str) -> None:
        self._messages.append({"role": "tool", "tool_call_id": call.id, "content": text})

    def _ask(self) -> Any:
        for pause in _PAUSES:
            try:
                return self._post()
            except httpx2.HTTPStatusError as error:
                if error.response.status_code not in _PASSING_TROUBLE:
                    raise
            time.sleep(pause)
        return self._post()

    def _post(self) -> Any:
        request = {
            "model": self._endpoint.model,
            "temperature": 0,
            "messages": self._messages,
            "tools": self._tools,
        }
        return chat(self._endpoint.base_url, os.environ.get(KEY_VARIABLE), request, _REPLY_SECONDS)


def function(name: str, description: str | None, parameters: dict[str, Any]) -> dict[str, Any]:
    declared = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": declared}
