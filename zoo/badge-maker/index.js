// Makes badges.
module.exports = (text) => `[${text}]`;
