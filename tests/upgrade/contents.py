"""What the site in tests/stored/1c4d5c9 holds. Each file says “The code word for the … is …”."""

import json

from tests.support.processes import ROOT

STORED = ROOT / "tests/stored/1c4d5c9"
IDS = json.loads((STORED / "ids.json").read_text())
KEY = "sk-stored-by-the-release"

EVERYONE = {"ada", "hana", "enzo", "eli", "rae"}
HR, ENGINEERING = {"ada", "hana"}, {"ada", "enzo"}

# Each document that serves, with the word of its live version and its readers.
SERVING = {
    "travel.pdf": ("zuskorik", EVERYONE),
    "salaries.docx": ("zelvatik", HR),
    "merger.md": ("zindorak", {"ada"}),
    "oncall.md": ("zobrelik", ENGINEERING),
    "appraisal.md": ("zulmarek", {"ada", "eli"}),
    "grievance.md": ("zarnivok", HR),
    "wifi.md": ("zaltimok", EVERYONE),
    "library.md": ("zantorik", EVERYONE),
    # From archives.
    "laptop.md": ("zundalik", EVERYONE),
    "badge.md": ("zavrotek", EVERYONE),
    "probation.md": ("zemkurak", HR),
    "notes.md": ("zebrunik", ENGINEERING),
    "rota.md": ("zovantek", EVERYONE),
    # From the folder `policies`.
    "leave.md": ("zifrodak", EVERYONE),
    "finance/expenses.md": ("zomtarik", EVERYONE),
    "pay.md": ("zurbelok", HR),
    "keys.md": ("zadwinek", ENGINEERING),
    # From the source `share`.
    "canteen.md": ("zinvalok", EVERYONE),
    "contacts.md": ("zosperak", EVERYONE),
    "gym.md": ("zupralik", EVERYONE),
    "redundancy.md": ("zuldimek", HR),
    "runbook.md": ("zarpolik", ENGINEERING),
}
ARCHIVES = {"onboarding.zip", "hr.zip", "eng.zip", "rota.zip"}
FAILED = "broken.pdf"
WAITING = {"rota.zip": 1, "rota.md": 1, "gym.md": 5, "library.md": 1}  # With the number of the unread version.
OF_MIXED_ORIGINS = {"notes.md", "contacts.md"}

# By an admin, or by leaving an archive or the source. None of them was purged.
WITHDRAWN = {
    "parking.md": "zeptolak",
    "smoking.md": "zelgorak",
    "printer.md": "zetrabok",
    "mentor.md": "zilpanok",
    "summer.md": "zikmarok",
}
EARLIER = {"travel.pdf": "zamburok", "notes.md": "zorvenak", "contacts.md": "zoltebik"}
WITHDRAWN_VERSION = "zigranuk"  # The first of wifi.md.
DAY_OF_EARLIER_VERSIONS = "2025-06-01"

PURGED = {
    "quimbatok": "a file that a purged archive had dropped",
    "quandelok": "a file that a killed worker left in scratch/",
    "quistrak": "a title in the console's log",
    "quorvalik": "a word that a follow-up repeated",
    "quenbarok": "an upload",
    "qualdorek": "a file in a purged archive",
    "quatrenok": "a file in the folder `policies`",
    "quolmirak": "a file in the source",
}
