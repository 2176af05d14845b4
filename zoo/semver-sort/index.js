module.exports = (versions) => [...versions].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
