package dev.rollcall.tools.swarm;

import dev.rollcall.tools.cli.Context;
import dev.rollcall.tools.cli.UsageException;
import dev.rollcall.tools.swarm.rules.Thresholds;
import java.time.Duration;
import java.util.List;

/** The three settings, each of which holds for one invocation. */
final class ControllerSettings {
  static final String TICK_SECONDS = "ROLLCALL_CONTROLLER_TICK_SECONDS";
  static final String IDLE_TICKS = "ROLLCALL_HEALTH_IDLE_TICKS";
  static final String EARLY_ENDS = "ROLLCALL_HEALTH_EARLY_ENDS";
  static final List<String> ALL = List.of(TICK_SECONDS, IDLE_TICKS, EARLY_ENDS);

  static final Duration USUAL_INTERVAL = Duration.ofMinutes(1);

  private static final int MOST = 86_400;

  private ControllerSettings() {}

  static Duration interval(Context context) {
    return Duration.ofSeconds(number(context, TICK_SECONDS, (int) USUAL_INTERVAL.toSeconds()));
  }

  static Thresholds thresholds(Context context) {
    return new Thresholds(
        number(context, IDLE_TICKS, Thresholds.DEFAULT.idleTicks()),
        number(context, EARLY_ENDS, Thresholds.DEFAULT.earlyEnds()));
  }

  private static int number(Context context, String name, int usual) {
    String typed = context.variable(name);
    if (typed == null) {
      return usual;
    }
    int value = typed.strip().matches("\\d{1,6}") ? Integer.parseInt(typed.strip()) : 0;
    if (value < 1 || value > MOST) {
      throw new UsageException(
          "%s must be a whole number from 1 to %d, not '%s'.".formatted(name, MOST, typed));
    }
    return value;
  }
}
