"""The real clients of OpenAI's protocol and of MCP."""

import asyncio

import httpx2
import openai
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.clients import DIRECT


def openai_client(site, token):
    return openai.OpenAI(base_url=f"{site}/v1", api_key=token, max_retries=0, http_client=httpx2.Client(**DIRECT))


def with_mcp(site, token, use, **options):
    async def run():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, **DIRECT) as http,
            Client(streamable_http_client(f"{site}/mcp", http_client=http), **options) as client,
        ):
            return await use(client)

    return asyncio.run(run())


def call_tool(site, token, name, arguments, **options):
    return with_mcp(site, token, lambda client: client.call_tool(name, arguments), **options)
