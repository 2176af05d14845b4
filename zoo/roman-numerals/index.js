// Writes Roman numerals.
module.exports = (number) => "I".repeat(number).replace("IIIII", "V");
