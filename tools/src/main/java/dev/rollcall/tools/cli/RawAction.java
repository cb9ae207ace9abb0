package dev.rollcall.tools.cli;

import java.util.List;

/** A command that cannot wait for Picocli, and so answers for its own arguments and errors. */
public interface RawAction {
  int run(Context context, List<String> args);
}
