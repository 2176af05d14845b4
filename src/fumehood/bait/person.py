"""A believable developer."""

from fumehood.bait.randomness import SeededRandom
from fumehood.model.bait import Person

_GIVEN = """Anna Marta Daniel Priya Tomas Elena Jonas Amira Lucas Sofia Mateo Nadia Oliver Keiko Rafael Ingrid Samuel
Leila Viktor Chloe Adrian Fatima Henrik Paula Ravi Greta Martin Yusuf Clara Dmitri Irene Callum Beatriz Wesley"""
# Long, so that a user name never turns up in other data by chance.
_FAMILY = """Lindqvist Okonkwo Marchetti Halvorsen Nakamura Fitzgerald Kowalczyk Delacroix Abernathy Villanueva
Rasmussen Oyelaran Castellano Brannigan Novakova Thornberry Esposito Vanterpool Mahajani Gallagher Petrenko Whitlock
Sandoval Bergstrom Ashworth Kaminski Lombardi Hargrove Quintero Pellerin Drummond Valcourt Ishikawa Montague"""
_MACHINES = "thinkpad xps13 latitude framework precision zenbook elitebook laptop desktop x1carbon"
_COMPANY_STARTS = "harbor north cedar bright stone river maple summit copper lumen alder marsh"
_COMPANY_ENDS = "lane field works point bridge gate line forge wave craft"
_SUBJECTS = "billing inventory booking ledger catalog shipping invoice payroll orders metrics"
_SHAPES = "service api portal worker dashboard backend"


def make_person(seed: str) -> Person:
    rng = SeededRandom(seed, "person")

    def pick(words: str) -> str:
        return rng.choice(words.split())

    given, family, company = pick(_GIVEN), pick(_FAMILY), pick(_COMPANY_STARTS) + pick(_COMPANY_ENDS)
    user = rng.choice((given[0] + family, given + family, given[:2] + family, family + given[0])).lower()
    return Person(
        full_name=f"{given} {family}",
        user=user,
        hostname=f"{given.lower()}-{pick(_MACHINES)}-{rng.text(4, '0123456789abcdef')}",
        email=f"{given}.{family}@{company}.internal".lower(),
        company=company,
        project_name=f"{pick(_SUBJECTS)}-{pick(_SHAPES)}",
    )
