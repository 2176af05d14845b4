module.exports = { de: "Deutsch", fr: "Français" };
