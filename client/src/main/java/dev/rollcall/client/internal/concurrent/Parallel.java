package dev.rollcall.client.internal.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Spreads cryptography over the cores, when there is enough of it to pay for the threads. */
public final class Parallel {
  private static final int WORTH_SHARING = 16;

  private Parallel() {}

  /** The results that are present, in the order of their inputs. */
  public static <A, B> List<B> map(List<A> inputs, Function<A, Optional<B>> work) {
    List<Optional<B>> results = new ArrayList<>(inputs.size());
    if (inputs.size() < WORTH_SHARING) {
      inputs.forEach(input -> results.add(work.apply(input)));
    } else {
      results.addAll(inputs.parallelStream().map(work).toList());
    }
    List<B> present = new ArrayList<>(results.size());
    results.forEach(result -> result.ifPresent(present::add));
    return present;
  }
}
