package dev.rollcall.tools.system;

import dev.rollcall.client.internal.home.HomeLocation;
import dev.rollcall.client.internal.home.PrivateFolder;
import dev.rollcall.protocol.RollcallException;
import java.nio.file.Path;
import java.util.Map;
import org.slf4j.LoggerFactory;

/**
 * Tells the launcher of a Java that works. An agent host that is started from the Dock, or in a
 * project with an older Java, does not have the shell's.
 */
public final class RememberedJava {
  /** Under {@code HOME} alone, since hosts pass few variables on. */
  private static final String FOLDER = ".local/state/rollcall";

  private RememberedJava() {}

  /** Notes the Java that runs now. If it cannot, the launcher is left to search. */
  public static void save(Map<String, String> environment) {
    try {
      HomeLocation.variable(environment, "HOME")
          .map(home -> new PrivateFolder(Path.of(home, FOLDER)))
          .ifPresent(folder -> folder.replace("java", System.getProperty("java.home") + "\n"));
    } catch (RollcallException e) {
      LoggerFactory.getLogger(RememberedJava.class).debug("Java is not remembered", e);
    }
  }
}
