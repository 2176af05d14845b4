// Makes plurals.
module.exports = (word) => `${word}s`;
