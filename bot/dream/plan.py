"""The one format in which every dreamer proposes its edits."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Type = Literal["user", "feedback", "project", "reference"]


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    op: Literal["add", "supersede", "move", "mark_stale"]
    file: str = Field(description="MEMORY.md, LEARN.md or a topic file such as memory/projects/garden.md")
    entry: str = Field(default="", description="supersede, move, mark_stale: the entry's lines as they are in the file")
    under: str | None = Field(default=None, description="the entry's heading, if the same words stand under another")
    source: str = Field(default="", description="add, supersede, mark_stale: the id of a source")
    quote: str = Field(
        default="",
        description="word for word from that source: a statement, or some lines that belong together",
    )
    type: Type = Field(
        default="project",
        description="user: habits, preferences; feedback: corrections, rules; "
        "project: decisions, deadlines; reference: pointers",
    )
    heading: str = Field(
        default="", description="add: the source's heading or author, if the quote needs it to make sense"
    )
    text: str = Field(
        default="",
        description="add, supersede: the quote reworded to make sense alone, from the lines around it",
    )
    about: str = Field(default="", description="add to a new topic file: what that file holds, in a few words")
    to: str = Field(default="", description="move: the file that it goes to")
    repeats: bool = Field(default=False, description="mark_stale: mark the entry's later copies, and keep the first")
    reason: str = ""


class Reflection(BaseModel):
    """End each line with its source's id in [brackets]. Leave a list empty where there is no evidence."""

    model_config = ConfigDict(extra="forbid")

    went_well: list[str] = []
    went_wrong: list[str] = []
    human_felt: list[str] = Field(default=[], description="With the human's own words, in double quotes")
    judgement: list[str] = Field(default=[], description="Where my judgement changed")
    relationships: list[str] = []
    contradictions: list[str] = Field(
        default=[], description="Entries that disagree, where it is unclear which is right"
    )
    watch: list[str] = Field(default=[], description="What the next dream should watch")


class Repeat(BaseModel):
    """A source shows that a known lesson's mistake was made again."""

    model_config = ConfigDict(extra="forbid")

    lesson: int
    source: str
    quote: str = Field(description="word for word from that source")


class ProposedCue(BaseModel):
    """What should bring up a lesson that has no cue."""

    model_config = ConfigDict(extra="forbid")

    lesson: int
    on: Literal["command", "file", "error"]
    pattern: str = Field(
        description="command: part of a shell command, with * for any run of characters; "
        "file: a path from the project's root, such as migrations/*.sql; error: part of a tool's error"
    )


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    edits: list[Edit]
    repeats: list[Repeat] = []
    cues: list[ProposedCue] = []
    reflection: Reflection = Reflection()
