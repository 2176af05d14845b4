module.exports = (line) => `[ ${line} ]`;
