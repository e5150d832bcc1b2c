"""The terms that each coding CLI's module translates its hooks into."""
