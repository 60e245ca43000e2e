"""The system prompt: what the model is told before the conversation starts."""

from collections.abc import Callable

from decode_lite.agent.toolbox import Toolbox
from decode_lite.base.events import Notice
from decode_lite.base.settings import Settings
from decode_lite.base.text import packaged_text
from decode_lite.context.memory import notes
from decode_lite.context.skills import Skills, catalogue, load_skills


class Instructions:
    """It changes only with the persona or the notes, so that a provider can cache it."""

    def __init__(self, settings: Settings, toolbox: Toolbox) -> None:
        self.settings, self.toolbox = settings, toolbox
        self.notes: list[str] = []
        self.skills = Skills()
        self.advise: Callable[[str], str] | None = None
        self.advice: list[str] = []

    def take_advice(self, prompt: str) -> None:
        """Add what `advise` has to say about this turn's prompt. It stays for later turns."""
        if self.advise and (advice := self.advise(prompt)) not in self.advice:
            self.advice.append(advice)

    def reread(self) -> None:
        """Pick up the notes and skills as they are now, and name any newly broken skill."""
        ctx, reported = self.toolbox.ctx, self.skills.skipped
        read, inherit = ctx.text_if_readable, self.settings.inherit_notes
        self.notes = [
            *self.settings.notes,
            *notes(self.settings.copy_of or ctx.workspace.root, read, ctx.parts, inherit=inherit),
        ]
        self.skills = load_skills(ctx.workspace, read)
        for problem in self.skills.skipped:
            if problem not in reported:
                ctx.emit(Notice(problem))

    def text(self, allowance: int | None = None) -> str:
        """The system prompt. `allowance` is ignored: the budget travels as a reminder."""
        persona = self.toolbox.persona
        sections = [
            packaged_text("agent/prompts/base.md") if persona.base_prompt else "",
            persona.prompt,
            *self.notes,
            catalogue(self.skills.usable) if "skill" in self.toolbox.tools else "",
            self.settings.system,
        ]
        return "\n\n".join(section.strip() for section in sections if section.strip())
