package dev.rollcall.tools.system;

import java.nio.file.Path;

/**
 * The launcher in the package that this process runs from. Unlike a checkout's, it never builds.
 */
public final class PackageLauncher {
  private PackageLauncher() {}

  /** False in a program that only has Rollcall on its class path. */
  public static boolean startedThisProcess() {
    return System.getProperty("rollcall.cache") != null;
  }

  public static String version() {
    String version = PackageLauncher.class.getPackage().getImplementationVersion();
    return version == null ? "unpackaged" : version;
  }

  public static Path path() {
    String script =
        OperatingSystem.current() == OperatingSystem.WINDOWS ? "rollcall.cmd" : "rollcall";
    Path jar = Path.of(System.getProperty("java.class.path"));
    return jar.resolveSibling("../bin/" + script).normalize();
  }
}
