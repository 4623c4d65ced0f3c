package org.rangeio;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.stream.BaseStream;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Runs an action when a terminal operation ends, on a stream or on any stream made from it. The JDK tells a spliterator
 * nothing when an operation such as {@code findFirst} stops early.
 */
final class SelfClosingStream implements InvocationHandler {
    /** These give no stream, and yet reading may go on after them. */
    private static final Set<String> UNFINISHED = Set.of("iterator", "spliterator", "isParallel");

    private final Object stream;
    private final Runnable atEnd;

    private SelfClosingStream(Object stream, Runnable atEnd) {
        this.stream = stream;
        this.atEnd = atEnd;
    }

    @SuppressWarnings("unchecked") // The proxy is the same kind of stream.
    static <S> S of(S stream, Runnable atEnd) {
        Class<?> kind = Stream.<Class<?>>of(Stream.class, IntStream.class, LongStream.class, DoubleStream.class)
                .filter(candidate -> candidate.isInstance(stream))
                .findFirst()
                .orElseThrow();
        return (S) Proxy.newProxyInstance(
                SelfClosingStream.class.getClassLoader(), new Class<?>[] {kind}, new SelfClosingStream(stream, atEnd));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.getDeclaringClass() == Object.class) {
            return method.getName().equals("equals") ? proxy == arguments[0] : forward(method, arguments);
        }
        if (BaseStream.class.isAssignableFrom(method.getReturnType())) {
            Object next = forward(method, arguments);
            return next == stream ? proxy : of(next, atEnd);
        }
        try {
            return forward(method, arguments);
        } finally {
            if (!UNFINISHED.contains(method.getName())) {
                atEnd.run();
            }
        }
    }

    private Object forward(Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(stream, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
