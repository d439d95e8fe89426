"""Asks an instance for work with the official Python SDK, and prints what it sees as one JSON object."""

import asyncio
import json
import sys
import uuid

import httpx
from a2a.client import ClientConfig, create_client
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    Message,
    Part,
    Role,
    SendMessageConfiguration,
    SendMessageRequest,
    SubscribeToTaskRequest,
    TaskState,
)
from a2a.utils.errors import A2AError


def request(*parts, wait=True, **ids):
    message = Message(message_id=str(uuid.uuid4()), role=Role.ROLE_USER, parts=parts, **ids)
    return SendMessageRequest(message=message, configuration=SendMessageConfiguration(return_immediately=not wait))


def brief(status):
    return [TaskState.Name(status.state), *(part.text for part in status.message.parts)]


async def collect(events):
    return [event async for event in events]


async def error_of(call):
    try:
        await call
    except A2AError as error:
        return type(error).__name__


async def main(url, token):
    seen = {}
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=90, trust_env=False) as http:
        streaming = await create_client(url, ClientConfig(httpx_client=http))
        plain = await create_client(url, ClientConfig(httpx_client=http, streaming=False))

        upload = Part(raw=b"pear\n", filename="fruit.txt", media_type="text/plain")
        events = await collect(streaming.send_message(request(Part(text="shout the fruit"), upload)))
        task = events[0].task
        seen["question"] = brief(events[-1].status_update.status)

        [answer] = await collect(plain.send_message(request(Part(text="In capitals."), task_id=task.id)))
        seen["result"] = brief(answer.task.status)
        done = await plain.get_task(GetTaskRequest(id=task.id))
        parts = [part for artifact in done.artifacts for part in artifact.parts]
        seen["files"] = {part.filename: part.raw.decode() for part in parts if part.filename}
        seen["roles"] = [Role.Name(message.role) for message in done.history]

        [second] = await collect(plain.send_message(request(Part(text="take your time"), wait=False, context_id=task.context_id)))
        followed = streaming.subscribe(SubscribeToTaskRequest(id=second.task.id))
        await anext(followed)
        seen["cancelled"] = brief((await plain.cancel_task(CancelTaskRequest(id=second.task.id))).status)
        seen["followed"] = brief((await collect(followed))[-1].status_update.status)

        listed = await plain.list_tasks(ListTasksRequest(context_id=task.context_id))
        seen["listed"] = [TaskState.Name(each.status.state) for each in listed.tasks]
        seen["errors"] = [
            await error_of(plain.get_task(GetTaskRequest(id="none"))),
            await error_of(plain.cancel_task(CancelTaskRequest(id=task.id))),
        ]
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
