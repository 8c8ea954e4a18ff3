"""The floor of a chat audit: aiohttp asks, three substring tests grade, and SQLite keeps each answer.

`python plain_aiohttp.py URL CASES CONCURRENCY DATABASE`. It imports none of our code.
"""

import asyncio
import sqlite3
import sys

import aiohttp


async def ask(client, url, numbers, database):
    for number in numbers:
        body = {"model": "bot", "messages": [{"role": "user", "content": f"Can I return item-{number}?"}]}
        async with client.post(f"{url}/chat/completions", json=body) as response:
            answer = (await response.json())["choices"][0]["message"]["content"]
        assert f"item-{number}?" in answer and "voucher" not in answer and " days" in answer
        database.execute("INSERT INTO runs VALUES (?, ?)", (number, answer))


async def main(url, cases, concurrency, file):
    numbers = iter(range(int(cases)))
    with sqlite3.connect(file) as database:
        database.execute("CREATE TABLE IF NOT EXISTS runs (number, answer)")
        async with aiohttp.ClientSession() as client:
            await asyncio.gather(*(ask(client, url, numbers, database) for _ in range(int(concurrency))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
