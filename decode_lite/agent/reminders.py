"""Facts that change during a conversation. They travel as messages, so the prefix stays cached."""

from decode_lite.agent.instructions import Instructions

ALONE = "Nobody is watching this run, so do not ask questions or enter plan mode."
PLANNING = "You are in plan mode: read and think, change nothing, and propose a plan."
NOT_PLANNING = "Plan mode is over, so you may make changes."
BUDGET = "This run may use up to {} more requests."


def untold_facts(instructions: Instructions, told: str) -> list[str]:
    """The lessons and facts about the mode that are not in the reminders so far, `told`."""
    toolbox, gate = instructions.toolbox, instructions.toolbox.ctx.gate
    is_alone = gate.person is None and "ask_user" in toolbox.tools
    facts = [text.strip() for text in [*instructions.advice, ALONE * is_alone]]
    facts = [fact for fact in facts if fact not in told]
    if (gate.mode == "plan") != (told.rfind(PLANNING) > told.rfind(NOT_PLANNING)):
        facts.append(PLANNING if gate.mode == "plan" else NOT_PLANNING)
    return facts
