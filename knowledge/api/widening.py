"""Confirming a change that gives more people access: a 409 shows the gain, and the request is sent again."""

from pydantic import BaseModel, Field

from knowledge.actions.readers import Consent, Widening
from ragsite.schemas import Line

MAX_PEOPLE = 200


class Agreement(BaseModel):
    agreed_gain: Line = Field("", description="The `gain.digest` of the 409 that this request got before.")
    earlier_versions: bool = Field(False, description="With `agreed_gain`: the new readers get earlier versions too.")

    def consent(self) -> Consent | None:
        return Consent(self.agreed_gain, self.earlier_versions) if self.agreed_gain else None


class GainOut(BaseModel):
    digest: str = Field(description="Send it as `agreed_gain`. It holds only while the gain stays the same.")
    people: list[str] = Field(description="The first 200 usernames. A group with no members is a gain too.")
    people_count: int
    documents: int
    earlier_versions: int
    withheld_versions: int = Field(description="Earlier versions that stay closed, unless `earlier_versions` is sent.")

    @classmethod
    def of(cls, widening: Widening) -> "GainOut":
        gain = widening.gain
        return cls(
            digest=gain.digest,
            people=gain.usernames()[:MAX_PEOPLE],
            people_count=len(gain.people),
            documents=len(gain.documents),
            earlier_versions=len(gain.earlier_versions),
            withheld_versions=widening.withheld_versions,
        )
