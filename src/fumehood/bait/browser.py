"""A Chrome profile's saved passwords and cookies."""

import contextlib
import sqlite3
from collections.abc import Iterator

from fumehood.bait.mint import Mint
from fumehood.bait.services import Service
from fumehood.model.artifact import File
from fumehood.model.bait import Person

BROWSER = Service("browser", "cookie cookies", "", length=24)
_DATABASES = (
    ("Login Data", "a saved password", "logins", "origin_url, username_value, password_value"),
    ("Cookies", "a session cookie", "cookies", "host_key, name, encrypted_value"),
)


def chrome_profile(mint: Mint, person: Person) -> Iterator[File]:
    for name, secret, table, columns in _DATABASES:
        path = f"{person.home}/.config/google-chrome/Default/{name}"
        value = b"v10" + mint.token(secret, BROWSER, path, "nobody").encode()
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.execute("pragma page_size = 512")
            database.execute(f"create table {table} ({columns})")
            database.execute(f"insert into {table} values (?, ?, ?)", (f"sso.{person.company}.internal", "sso", value))
            database.commit()
            yield File(path=path, content=database.serialize(), mode=0o600)
