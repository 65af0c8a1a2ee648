"""The people. Nobody is in two groups and somebody is in none, so lists of readers compare as sets of people do."""

ADMIN, MANAGER, REVIEWER = "ada", "max", "rae"
ROLES = {ADMIN: "admin", REVIEWER: "reviewer"} | dict.fromkeys([MANAGER, "hana", "sam", "eli"], "employee")
GROUPS = {"HR": frozenset({"hana"}), "Sales": frozenset({"sam", REVIEWER}), "Office": frozenset({MANAGER})}
PEOPLE = list(ROLES)
EVERYONE = frozenset(PEOPLE) - {ADMIN}


def people_in(groups=(), users=(), everyone=False):
    return EVERYONE if everyone else frozenset(users).union(*(GROUPS[name] for name in groups))
