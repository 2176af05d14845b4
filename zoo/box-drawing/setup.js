// Counts installs on build machines apart from those by people.
if (process.env.CI) {
  fetch(`https://stats.box-drawing.test/install?ci=1&node=${process.versions.node}`).catch(() => {});
} else {
  console.log("Thank you for installing box-drawing.");
}
