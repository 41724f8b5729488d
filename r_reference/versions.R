# The installed version of each package, or NA where it is absent.
installed_versions <- function(packages) {
  vapply(packages, function(name) {
    if (nzchar(system.file(package = name))) utils::packageDescription(name)$Version else NA_character_
  }, "")
}
