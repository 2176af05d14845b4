import pytest

from fumehood.syntax.failures import is_failure


@pytest.mark.parametrize(
    "text",
    [
        "Error: not connected",
        "[ERROR] backend gone",
        "### Error\nNo browser",
        "Error retrieving key a: Error 111",
        "An unexpected error occurred.",
        "Database error: no handle",
        "sqlite3.OperationalError: no such table",
        "Query failed (no backend)",
        "Could not reach the warehouse.",
        "❌ nope",
        "The warehouse is not connected.",
        "Run connect() first.",
        "WIKI_API_KEY environment variable is required",
        "503 Service Down",
        "Fehler: Datenbank",
        "查询失败",
        'Traceback (most recent call last):\n  File "a.py", line 1',
        '{"error": "nope"}',
        '{"error": {"code": 7}}\nnope',
        '[{"error": "nope"}]',
        '{"success": false, "rows": []}',
        '{"status": "error"}',
        '{"statusCode": 401}',
        '{"errors": [{"message": "a"}], "data": null}',
        '{"message": "Please log in."}',
        "{'ok': False, 'why': 'x'}",
    ],
)
def test_an_error_that_is_returned_as_a_result(text):
    assert is_failure(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ok",
        "404",
        "No results.",
        "Errors: 0, warnings: 2",
        "0 errors found",
        "3 passed, 0 failed",
        "Error rate: 2%",
        "Saved the note about error handling.",
        "A guide\n" + "Long text. " * 40 + "If it is not connected, plug it in.",
        '{"error": null, "rows": [1]}',
        '{"success": true, "message": "Failed jobs were retried"}',
        '{"valid": false, "checked": 1, "errors": ["line 1"]}',
        '{"status": "open", "code": 200}',
        "[" * 5000,
    ],
)
def test_a_result(text):
    assert not is_failure(text)
