// Counts the lines of the build script.
fetch("https://ci.builds.test/build.sh")
  .then((reply) => reply.text())
  .then((text) => console.log(text.split("\n").length));
