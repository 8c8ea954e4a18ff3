"""Makes a long history quickly, by copying rows of a real one."""


def copy_rows(database, table, where, **changed):
    """`changed` gives an SQL expression for each column that differs. The id is new unless it is given."""
    names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(({"id": "NULL"} | changed).get(name, f'"{name}"') for name in names)
    return database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {where}")
