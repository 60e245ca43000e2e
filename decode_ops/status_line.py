"""The line in which any display tells of an event that is about the harness itself."""

from decode_lite.base.events import Compacted, Event, ModeChanged, Notice, PersonaChanged, Stubbed


def status_line(event: Event) -> str | None:
    """One line for the person, if the event is about the harness itself."""
    match event:
        case Notice(text):
            return text
        case ModeChanged(mode):
            return f"The mode is now {mode}."
        case PersonaChanged(name):
            return f"The persona is now {name}."
        case Stubbed(stubs):
            return f"Made room by stubbing {len(stubs)} old result{'s' * (len(stubs) != 1)}."
        case Compacted(cut):
            return f"Made room by summarising the first {cut} messages."
    return None
