// Pads a string.
module.exports = (text, width) => text.padStart(width);
