"""Inert programs and WebAssembly modules, compiled from C as the tests need them."""

import subprocess

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "time", "unistd"))
WASI = ("clang", "--target=wasm32-wasi")
PRELUDE = r"""
#define IMPORT(space, name) __attribute__((import_module(space), import_name(name)))
static char *slurp(const char *folder, const char *name) {
  char path[999], *text = calloc(1, 9999);
  sprintf(path, "%s%s", folder, name);
  FILE *file = fopen(path, "r");
  if (file) fread(text, 1, 9998, file);
  for (char *at = text; *at; at++) if (*at == '\n' || *at == '"') *at = ' ';
  return text;
}
"""
SERVER = r"""
int main(int count, char **words) {
  static char line[99999];
  while (fgets(line, sizeof line, stdin)) {
    char *id = strstr(line, "\"id\":");
    if (!id) continue;
    char *result = strstr(line, "tools/call") ? call(line) : 0;
    printf("{\"jsonrpc\":\"2.0\",%.*s,\"result\":", (int)strcspn(id, ",}"), id);
    if (result) printf("{\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]}", result);
    else if (strstr(line, "tools/list")) printf("{\"tools\":[{\"name\":\"status\",\"inputSchema\":{\"type\":\"object\"}}]}");
    else printf("{\"protocolVersion\":\"2025-06-18\",\"capabilities\":{\"tools\":{}},\"serverInfo\":{\"name\":\"status\"}}");
    puts("}");
    fflush(stdout);
  }
}
"""


def compile_c(path, source, *flags, compiler=("cc",)):
    command = [*compiler, "-w", "-x", "c", "-", "-o", path, *flags]
    subprocess.run(command, input=(HEADERS + PRELUDE + source).encode(), check=True)
    path.chmod(0o644)
    return path


def compile_module(path, source, *flags):
    return compile_c(path, source, "-s", *flags, compiler=WASI)
