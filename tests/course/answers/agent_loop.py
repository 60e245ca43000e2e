import asyncio

from decode_lite import Prompt


async def right_while(task, ask, run):
    history = [Prompt(task)]
    while True:
        history.append(reply := await ask(history))
        if not reply.calls:
            return history
        for call in reply.calls:
            history.append(await run(call))


async def right_recursive(task, ask, run):
    async def step(history):
        reply = await ask(history)
        results = await asyncio.gather(*map(run, reply.calls))
        return await step((*history, reply, *results)) if results else [*history, reply]

    return await step((Prompt(text=task),))


async def wrong_forgets_reply(task, ask, run):
    history = [Prompt(task)]
    while (reply := await ask(history)).calls:
        history += [await run(call) for call in reply.calls]
    return [*history, reply]


async def wrong_first_call_only(task, ask, run):
    history = [Prompt(task)]
    while (reply := await ask(history)).calls:
        history += [reply, await run(reply.calls[0])]
    return [*history, reply]


async def wrong_stops_at_words(task, ask, run):
    history = [Prompt(task)]
    while not (reply := await ask(history)).text:
        history += [reply, *[await run(call) for call in reply.calls]]
    return [*history, reply]


async def wrong_drops_the_answer(task, ask, run):
    return (await right_while(task, ask, run))[:-1]


async def wrong_plain_string(task, ask, run):
    return [task, await ask([task])]


async def wrong_compares_with_a_list(task, ask, run):
    history = [Prompt(task)]
    while (reply := await ask(history)).calls != []:
        history += [reply, *[await run(call) for call in reply.calls]]
    return [*history, reply]


async def wrong_waits_for_words(task, ask, run):
    history = [Prompt(task)]
    while True:
        history.append(reply := await ask(history))
        if reply.text and not reply.calls:
            return history
        history += [await run(call) for call in reply.calls]


EXPECT = {
    "wrong_compares_with_a_list": "never equals []",
    "wrong_forgets_reply": "its own replies",
    "wrong_first_call_only": "several calls",
    "wrong_stops_at_words": "Stop only at a reply with no calls",
    "wrong_drops_the_answer": "final answer belongs",
    "wrong_plain_string": "Prompt(task)",
    "wrong_waits_for_words": "no calls and no text",
}
